"""Checks a session's files against each other, without the index."""
