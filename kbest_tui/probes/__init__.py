"""Runs candidates on inputs, and tabulates their outputs for the reviewer's questions."""
