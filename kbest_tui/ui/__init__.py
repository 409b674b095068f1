"""The Textual app: screens, their widgets, and the views that lay a set out for them."""
