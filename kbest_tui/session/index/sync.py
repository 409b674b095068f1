"""Keeps the index level with the files: by their tails if they grew, afresh if they were rewritten."""

import os
import sqlite3
import threading
import zlib
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from typing import Any, BinaryIO, TypeVar

import msgspec

from kbest_tui.model.candidates import CandidateSet
from kbest_tui.model.encoding import encodable
from kbest_tui.model.verdicts import Verdict
from kbest_tui.session.disk import Appender, Lock, appending, stamp
from kbest_tui.session.folder import INDEX, SETS, VERDICTS, log_names
from kbest_tui.session.index import connection as database
from kbest_tui.session.index.rows import IndexRows
from kbest_tui.session.log import Sealed, read_log
from kbest_tui.session.records import Damage, Entry, read_lines

T = TypeVar("T")

_FAULTS = (sqlite3.DatabaseError, msgspec.DecodeError, database.Stale)


@dataclass
class Progress:
    """How far into one file the index has read."""

    name: str
    stamp: str = ""
    size: int = 0
    checksum: int = 0
    tip: str = ""
    moment: float = 0.0


@dataclass
class Writer:
    """Appends records to one file and indexes them in the same step, which spares reading them back."""

    tables: IndexRows
    progress: Progress
    file: Appender

    def write(self, raw: bytes, record: CandidateSet | Verdict | Sealed) -> None:
        self.progress.size = self.file.size
        self.file.write(raw)
        _take(self.tables, self.progress, Entry(raw, record))


class Index:
    def __init__(self, folder: Path, lock: Lock, *, read_only: bool) -> None:
        self._folder = folder
        self._lock = lock
        self._threads = threading.RLock()
        self._closed = False
        self._sources = database.sources(folder / INDEX, read_only=read_only)
        with lock():
            self._open(0)

    def read(self, query: Callable[[IndexRows], T]) -> T:
        """If the index fails under `query`, it is mended or replaced, and `query` runs again."""
        try:
            with self._threads:
                self._tables.connection.require_unchanged()
                return query(self._tables)
        except _FAULTS:
            if self._closed:
                raise
        with self._lock(), self._threads:
            # Opening it again is enough if the files were rewritten, or another process has replaced it.
            first = 0
            while True:
                self._tables.connection.close()
                first = self._open(first) + 1
                try:
                    return query(self._tables)
                except _FAULTS:
                    if first == len(self._sources):
                        raise

    def refresh(self, *, wait: bool = True) -> None:
        if self.stamps() != self.read(lambda tables: dict(tables.rows("SELECT name, stamp FROM files"))):
            with self._lock(wait=wait):
                self.read(self._catch_up)

    def stamps(self) -> dict[str, str]:
        names = (SETS, VERDICTS, *log_names(self._folder))
        return {name: found for name in names if (found := stamp(self._folder / name))}

    def write(self, name: str, work: Callable[[Writer], T]) -> T:
        """All of `work` reaches the disk or none of it. It runs again if the index fails under it."""
        path = self._folder / name
        written: list[T] = []

        def attempt(tables: IndexRows) -> T:
            if written:  # Only the index failed, and the new one has read the file.
                return written[0]
            self._catch_up(tables)
            progress = _progress(tables, name)
            with tables.transaction():
                # What lies past `progress` is about to be moved aside, so the index's word is not enough.
                _read_tail(tables, path, progress)
                with appending(path, progress.size, progress.checksum) as file:
                    result = work(Writer(tables, progress, file))
                written.append(result)
                progress.size, progress.checksum = file.size, file.checksum
                _save(tables, progress, stamp(path))
            return result

        with self._lock():
            return self.read(attempt)

    def close(self) -> None:
        with self._threads:
            self._closed = True
            self._tables.connection.close()

    def _open(self, first: int) -> int:
        """Takes the first source, from that one on, which can be brought level with the files."""
        for place in range(first, len(self._sources)):
            try:
                with ExitStack() as on_failure:
                    self._tables = IndexRows(self._folder, self._sources[place]())
                    on_failure.callback(self._tables.connection.close)
                    self._catch_up(self._tables)
                    on_failure.pop_all()
                    break
            except _FAULTS:
                if place == len(self._sources) - 1:
                    raise
        return place

    def _catch_up(self, tables: IndexRows) -> None:
        stamps = self.stamps()
        known = {row[0]: Progress(*row) for row in tables.rows("SELECT * FROM files")}
        changed = [progress for name, progress in known.items() if progress.stamp != stamps.get(name)]
        if not changed and known.keys() == stamps.keys():
            return
        with tables.transaction():
            if not all(_only_grew(self._folder / progress.name, progress) for progress in changed):
                known.clear()
                database.empty(tables.connection)
            for name, found in stamps.items():
                progress = known.get(name) or Progress(name)
                if progress.stamp != found:
                    _read_tail(tables, self._folder / name, progress)
                    _save(tables, progress, found)


def entries(name: str, file: BinaryIO) -> Iterator[Entry[Any]]:
    """The records of whichever of a session's files this is."""
    if name == SETS:
        return read_lines(file, CandidateSet)
    return read_lines(file, Verdict) if name == VERDICTS else read_log(file)


def _read_tail(tables: IndexRows, path: Path, progress: Progress) -> None:
    if not path.exists():
        return
    with path.open("rb") as file:
        if progress.size > file.seek(0, os.SEEK_END):
            raise database.Stale
        file.seek(progress.size)
        for entry in entries(progress.name, file):
            progress.checksum = zlib.crc32(entry.raw, progress.checksum)
            _take(tables, progress, entry)


def _take(tables: IndexRows, progress: Progress, entry: Entry[Any]) -> None:
    match entry.record:
        case CandidateSet() as part:
            tables.take_set(part, progress.size, len(entry.raw))
        case Verdict() as verdict:
            tables.take_verdict(verdict, progress.size, len(entry.raw))
        case Sealed(event):
            # A log's own order holds even if its clock went back.
            progress.tip, progress.moment = event.id, max(progress.moment, event.at.timestamp())
            tables.take_event(event, progress.moment)
        case Damage(why):
            tables.rows("INSERT INTO damage VALUES (?, ?)", progress.name, encodable(why))
    progress.size += len(entry.raw)


def _only_grew(path: Path, progress: Progress) -> bool:
    if not path.exists():
        return False
    checksum, left = 0, progress.size
    with path.open("rb") as file:
        while left and (block := file.read(min(left, 1 << 20))):
            checksum, left = zlib.crc32(block, checksum), left - len(block)
    return not left and checksum == progress.checksum


def _progress(tables: IndexRows, name: str) -> Progress:
    rows = tables.rows("SELECT * FROM files WHERE name = ?", name)
    return Progress(*rows[0]) if rows else Progress(name)


def _save(tables: IndexRows, progress: Progress, found: str) -> None:
    progress.stamp = found
    tables.rows("INSERT OR REPLACE INTO files VALUES (?, ?, ?, ?, ?, ?)", *vars(progress).values())
