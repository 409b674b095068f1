"""Calls a decorated function k times, and selects among the results."""
