"""Failures that are the user's to fix, as opposed to bugs."""

NEEDS_WSL = "kbest runs on Linux and macOS. On Windows, run it inside WSL."


class KbestError(Exception):
    """Says what went wrong and what to do about it. Shown without a traceback."""


class NothingLearnt(KbestError):
    """A fault of the machine, such as a full disk or a kill from outside. It says nothing of a candidate."""


class Misuse(KbestError, TypeError, ValueError):
    """An argument of the wrong type or value, under each name that a caller might catch it by."""
