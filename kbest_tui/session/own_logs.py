"""Chooses the log that an author's next event goes to, so that git can always merge a session.

A log is continued only from the very event that this copy last wrote to it. After git has put an earlier
version in its place, as a checkout or a stash does, a new log is begun. So no log ever has two endings.
"""

import os
from pathlib import Path

from kbest_tui.model.encoding import digest
from kbest_tui.model.events import By
from kbest_tui.session.folder import new_log_name
from kbest_tui.session.index.sync import FilePosition, Index


class OwnLogs:
    """The logs that this copy of a session writes. The index keeps them; without it, new ones are begun."""

    def __init__(self, folder: Path, index: Index) -> None:
        self._folder = folder
        self._index = index
        self._place = str(folder.resolve())

    def end_of(self, who: str, by: By) -> FilePosition:
        """Where the author's next event goes. Hold the lock."""
        if last := self._index.read(lambda tables: tables.own_log(self._writer(who, by))):
            name, tip = last
            end = self._index.end_of(name)
            if end.tip == tip or self._was_torn_after(tip, end):
                return end
        return FilePosition(new_log_name(who, by))

    def remember(self, who: str, by: By, name: str, tip: str) -> None:
        """Notes the log that the author has just written to, and the id of its last event."""
        self._index.read(lambda tables: tables.note_own_log(self._writer(who, by), name, tip))

    def _was_torn_after(self, tip: str, end: FilePosition) -> bool:
        """Whether a crash cut short a write of several events that began at `tip`.

        Going on with such a log moves the torn event aside. A version that git put back lacks `tip`.
        """
        is_torn = bool(end.stamp) and end.size < (self._folder / end.name).stat().st_size
        return is_torn and self._index.read(lambda tables: tables.has_event(tip))

    def _writer(self, who: str, by: By) -> str:
        """A digest of the author, the folder and the host. Containers of one image differ only by host."""
        return digest(os.uname().nodename, self._place, who, by)
