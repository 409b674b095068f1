"""One Textual screen for each thing that a user can open."""
