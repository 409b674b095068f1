"""Spares a scan of many files, where Linux's inotify can vouch that nothing has written to them."""

import ctypes
import os
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

_MODIFY, _ATTRIB, _CLOSE_WRITE = 0x2, 0x4, 0x8
_MOVE, _CREATE, _DELETE, _DELETE_SELF, _MOVE_SELF = 0xC0, 0x100, 0x200, 0x400, 0x800
_ANY_CHANGE = _MODIFY | _ATTRIB | _CLOSE_WRITE | _MOVE | _CREATE | _DELETE | _DELETE_SELF | _MOVE_SELF

_libc = ctypes.CDLL(None)


class FolderWatch:
    """Says whether some folders, or the files in them, may have changed.

    It says that they may before `start`, on any system but Linux, and once the system has no watches left.
    A write through a memory map shows only when the file is closed.
    """

    def __init__(self) -> None:
        self._can_watch = hasattr(_libc, "inotify_init1")
        self._events = -1

    def start(self, folders: Iterable[str]) -> None:
        """Watches from now on, and forgets earlier changes. Each subfolder must be listed."""
        if self._events < 0 and self._can_watch:
            self._events = _libc.inotify_init1(os.O_NONBLOCK | os.O_CLOEXEC)
        if self._events < 0:
            return
        if any(_libc.inotify_add_watch(self._events, os.fsencode(f), _ANY_CHANGE) < 0 for f in folders):
            self._can_watch = False
            self.close()
        else:
            self._take_events()

    def may_have_changed(self) -> bool:
        """Answers for the time since `start`, which must be called again after a yes."""
        return self._events < 0 or self._take_events()

    def close(self) -> None:
        if self._events >= 0:
            os.close(self._events)
            self._events = -1

    def _take_events(self) -> bool:
        """Empties the queue of events, and says whether it held any."""
        found = False
        with suppress(BlockingIOError):
            while os.read(self._events, 1 << 16):
                found = True
        return found


def holds_files_open(pid: int, folder: Path) -> bool:
    """Says whether a process has a file under the folder open, or may have."""
    try:
        return any(link.readlink().is_relative_to(folder) for link in Path(f"/proc/{pid}/fd").iterdir())
    except OSError:
        return True
