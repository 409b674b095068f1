"""How long a probed program may take over one input."""

PYTHON_SECONDS = 0.2
"""The default limit on one call of a Python function, in processor time."""
COMMAND_SECONDS = 10.0
"""The default limit on one run of a command."""
MADE_UP_SHARE = 1 / 8
"""The share of the limit that an input gets if kbest made it up. Such an input is meant to be small."""
WALL_TIMES_CPU = 10
"""A call that waits instead of computing is ended after this many times its limit."""

_LEAST_SHARE = 1 / 64
_LEAST_SECONDS = 0.003


def time_limit(timeout: float, time_outs: int, least: float = _LEAST_SECONDS) -> float:
    """The limit on a program's next input. Each time-out shortens it, or one loop would cost minutes."""
    return max(timeout * max(0.25**time_outs, _LEAST_SHARE), min(least, timeout))
