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
        sql, writer = "SELECT name, tip FROM own_logs WHERE writer = ?", self._writer(who, by)
        for name, tip in self._index.read(lambda tables: tables.rows(sql, writer)):
            end = self._index.end_of(name)
            was_cut_short = end.stamp and end.size < (self._folder / name).stat().st_size
            if end.tip == tip or was_cut_short:
                return end
        return FilePosition(new_log_name(who, by))

    def remember(self, who: str, by: By, name: str, tip: str) -> None:
        """Notes the log that the author has just written to, and the id of its last event."""
        sql, writer = "INSERT OR REPLACE INTO own_logs VALUES (?, ?, ?)", self._writer(who, by)
        self._index.read(lambda tables: tables.rows(sql, writer, name, tip))

    def _writer(self, who: str, by: By) -> str:
        """The author and the place, which differs even between containers started from one image."""
        return digest(os.uname().nodename, self._place, who, by)
