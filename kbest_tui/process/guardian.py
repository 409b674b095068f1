"""Ends process sessions. As a program, it cleans up after a kbest that was killed.

The program reads records from stdin, each closed by NUL: `+` or `-`, then a session's leader, a folder's
absolute path, or a variable that marks a process which is starting. When stdin closes, as it does however
kbest ends, it clears away whatever is still listed.
It runs without site-packages, so it imports nothing of kbest.
"""

# ruff: noqa: PTH123, PTH208  (pathlib would slow its start)

import os
import select
import signal
import time
from collections.abc import Iterator
from contextlib import suppress

MARK = b"KBEST_PROCESS"
GRACE = 1.0
"""Seconds between SIGTERM and SIGKILL, in which a wrapper can stop its container."""


def signal_group(leader: int, number: int) -> bool:
    """Sends a signal to a process group, and says whether the group is still there."""
    try:
        os.killpg(leader, number)
    except (ProcessLookupError, PermissionError):  # macOS refuses to signal a group of zombies.
        return False
    return True


def members(leader: int) -> Iterator[int]:
    """Yields the processes of a session."""
    for pid in _processes():
        with suppress(ProcessLookupError, PermissionError):
            if os.getsid(pid) == leader:
                yield pid


def _marked_sessions(marks: set[bytes]) -> Iterator[int]:
    """Yields the session of each process that has one of these variables."""
    for pid in _processes() if marks else ():
        with suppress(OSError), open(f"/proc/{pid}/environ", "rb") as variables:
            if not marks.isdisjoint(variables.read().split(b"\0")):
                yield os.getsid(pid)


def _processes() -> Iterator[int]:
    """Yields every process's id. Only Linux lists them."""
    with suppress(FileNotFoundError):
        yield from map(int, filter(str.isdigit, os.listdir("/proc")))


def kill_session(leader: int) -> None:
    """Kills a session's processes, even those that made a group of their own, as `timeout` does."""
    signal_group(leader, signal.SIGKILL)
    for pid in members(leader):
        with suppress(ProcessLookupError, PermissionError):
            os.kill(pid, signal.SIGKILL)


def _still_listed_at_end() -> set[bytes]:
    listed: set[bytes] = set()
    hang_up = select.poll()
    hang_up.register(0, select.POLLHUP)
    unfinished = b""
    while chunk := os.read(0, 1 << 16):
        *records, unfinished = (unfinished + chunk).split(b"\0")
        for record in records:
            if record.startswith(b"+"):
                listed.add(record[1:])
            else:
                listed.discard(record[1:])
        hang_up.poll(50)  # Records gather meanwhile, which spares waking for each.
    return listed


def _clear_away(listed: set[bytes]) -> None:
    from shutil import rmtree

    leaders = {int(entry) for entry in listed if entry.isdigit()}
    leaders.update(_marked_sessions({entry for entry in listed if entry.startswith(MARK)}))
    for leader in leaders:
        signal_group(leader, signal.SIGTERM)
    deadline = time.monotonic() + GRACE
    while time.monotonic() < deadline and any(signal_group(leader, 0) for leader in leaders):
        time.sleep(0.02)
    for leader in leaders:
        kill_session(leader)
    for folder in (entry for entry in listed if entry.startswith(b"/")):
        rmtree(os.fsdecode(folder), ignore_errors=True)


if __name__ == "__main__" and (left_behind := _still_listed_at_end()):
    _clear_away(left_behind)
