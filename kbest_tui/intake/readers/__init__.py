"""Reads the records of each kind of file that is not JSON or TOML."""
