"""Settles most of a queue from a reviewed sample, with a stated error rate."""
