"""Blind copies of a session, for outside reviewers."""
