"""Races coding agents, compares existing branches, and lands a winning patch."""
