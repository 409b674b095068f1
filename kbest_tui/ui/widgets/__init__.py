"""The widgets that screens are composed of, each with its key bindings."""
