"""Runs a session's oracles, and records what the rule concludes from their verdicts."""
