"""Follows a process that leads a session of its own, until nothing of that session is left."""

import math
import os
import select
import signal
import time
from collections.abc import Callable, Sequence
from typing import NamedTuple

from kbest_tui.process.guardian import GRACE, kill_session, members, signal_group

KEEP = 64 * 1024

_TICK = 0.05
_LONGEST_TICK = 0.5
# A shell reports a child's signal as 128 plus its number.
_KILLS = (-signal.SIGKILL, -signal.SIGTERM, -signal.SIGHUP, -signal.SIGINT, 128 + 9, 128 + 15)


class Finished(NamedTuple):
    """How a process ended, and the end of what it printed."""

    code: int
    """Negative if a signal ended it."""
    stdout: bytes = b""
    stderr: bytes = b""
    truncated: bool = False
    """The start of the output is lost."""
    timed_out: bool = False
    cancelled: bool = False
    suspended: bool = False
    """When its time ran out, a signal was holding it still."""

    @property
    def killed(self) -> bool:
        """Says whether something outside stopped it, as the kernel does when memory runs short."""
        return self.cancelled or self.suspended or (self.code in _KILLS and not self.timed_out)

    def ending(self, timeout: float | None) -> str:
        """Says how it ended, given the time limit that it had."""
        if self.suspended:
            return "suspended by a signal"
        if self.timed_out:
            return f"timed out after {timeout:g} s"
        if self.code < 0:
            return f"ended by a signal: {signal.strsignal(-self.code)}"
        return f"exit {self.code}"


class Countdown:
    """A time limit that leaves out the time in which this process was suspended, as by ctrl+z.

    It takes a long gap between two readings for a suspension, so it must be read several times a second.
    """

    def __init__(self, seconds: float | None) -> None:
        self._left = math.inf if seconds is None else seconds
        self._read_at = time.monotonic()

    def left(self) -> float:
        now = time.monotonic()
        gap, self._read_at = now - self._read_at, now
        self._left -= gap if gap < _LONGEST_TICK else _TICK
        return self._left


class _Tails:
    """The last bytes that came through each of some pipes."""

    def __init__(self, pipes: Sequence[int], keep: int) -> None:
        self._kept = {pipe: bytearray() for pipe in pipes}
        self._keep = keep
        self._poll = select.poll()
        for pipe in pipes:
            self._poll.register(pipe, select.POLLIN)
        self.open = len(pipes)
        self.truncated = False

    def read_until(self, done: Callable[[], bool], seconds: float | None) -> bool:
        """Reads until `done` says so, and returns False if the time runs out first."""
        countdown = Countdown(seconds)
        nap = 0.0001
        while not done():
            if (left := countdown.left()) <= 0:
                return False
            if self.open:
                for pipe, _ in self._poll.poll(1000 * min(left, _TICK)):
                    self._read(pipe)
            else:
                # A process whose pipes have closed is usually a moment from its end.
                time.sleep(nap)
                nap = min(2 * nap, _TICK)
        return True

    def _read(self, pipe: int) -> None:
        kept = self._kept[pipe]
        if chunk := os.read(pipe, 1 << 16):
            kept += chunk
        else:
            self._poll.unregister(pipe)
            self.open -= 1
        if len(kept) > self._keep:
            del kept[: len(kept) - self._keep]
            self.truncated = True

    def __getitem__(self, pipe: int) -> bytes:
        return bytes(self._kept[pipe])


def watch(
    leader: int,
    exit_code: Callable[[], int | None],
    pipes: Sequence[int],
    *,
    timeout: float | None,
    keep: int = KEEP,
    cancelled: Callable[[], bool],
) -> Finished:
    """Collects a process's output until it ends, times out or is cancelled, then kills what it started.

    `pipes` are its stdout and perhaps its stderr. `exit_code` gives None at once while it runs.
    """
    tails = _Tails(pipes, keep)

    def exited() -> bool:
        return exit_code() is not None

    try:
        in_time = tails.read_until(lambda: exited() or cancelled(), timeout)
        suspended = not in_time and any(map(_is_suspended, members(leader)))
    finally:
        stopped = not exited()
        try:
            if stopped:
                signal_group(leader, signal.SIGTERM)
                tails.read_until(exited, GRACE)
        finally:
            signal_group(leader, signal.SIGKILL)
        if not tails.read_until(lambda: not tails.open, _TICK) or stopped:
            kill_session(leader)
            tails.read_until(lambda: not tails.open, _TICK)
        tails.read_until(exited, None)
    return Finished(
        code=exit_code() or 0,
        stdout=tails[pipes[0]],
        stderr=b"".join(tails[pipe] for pipe in pipes[1:]),
        truncated=tails.truncated,
        timed_out=not in_time,
        cancelled=stopped and in_time,
        suspended=suspended,
    )


def exit_code_of(child: int) -> Callable[[], int | None]:
    """Returns a function that gives a forked child's exit code, or None while it runs."""
    code = None

    def exit_code() -> int | None:
        nonlocal code
        if code is None and (ended := os.waitpid(child, os.WNOHANG))[0]:
            code = os.waitstatus_to_exitcode(ended[1])
        return code

    return exit_code


def _is_suspended(pid: int) -> bool:
    try:
        with open(f"/proc/{pid}/stat", "rb") as status:  # noqa: PTH123
            return status.read().rpartition(b")")[2].split()[0] == b"T"
    except OSError:
        return False
