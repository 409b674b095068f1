"""Reads a session's files for themselves, and finds what is wrong within each."""

import re
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

from msgspec.structs import replace

from kbest_tui.model.candidates import CandidateSet
from kbest_tui.model.events import AnyEvent
from kbest_tui.model.settings import Settings
from kbest_tui.model.verdicts import Verdict
from kbest_tui.session.folder import LOGS, SETS, VERDICTS, log_names
from kbest_tui.session.index.sync import entries, open_records
from kbest_tui.session.joining import candidate_key, merge, task_digest
from kbest_tui.session.lock import Lock
from kbest_tui.session.records import Damage, decode_line
from kbest_tui.session.share.copy import checksum
from kbest_tui.session.verify.disk_multidict import DiskMultiDict

_DIGEST = re.compile(rb'^digest = "([0-9a-f]{16})"', re.MULTILINE)


class Finding(NamedTuple):
    file: str
    line: int
    what: str
    harmless: bool = False


class _Placed(NamedTuple):
    line: int
    offset: int
    raw: bytes
    record: Any


class Files:
    """Remembers ids and places as it reads, and no text. It reads the files as they were when it was made."""

    def __init__(self, folder: Path, settings: Settings, progress: Callable[[int, int], None]) -> None:
        self._folder = folder
        self._progress = progress
        self._settings = settings
        with Lock(folder)():
            self.logs = log_names(folder)
            paths = {name: folder / name for name in (SETS, VERDICTS, *self.logs)}
            self._sizes = {name: path.stat().st_size for name, path in paths.items() if path.exists()}
        self._done, self._total = 0, sum(self._sizes.values())
        self.sets = DiskMultiDict[tuple[int, str]]()
        """Where each line of a set starts, and the digest of its task."""
        self.verdicts = DiskMultiDict[tuple[int, Verdict]]()
        """By id, each with its line."""
        self.events = DiskMultiDict[tuple[str, int]]()
        """By id, the log and the line. A damaged event has no log."""
        self.changed: set[str] = set()
        """The sets that have a fault of their own."""

    def read_sets(self) -> Iterator[Finding]:
        for item in self._read(SETS):
            if isinstance(item, Finding):
                yield item
            elif isinstance(part := item.record, CandidateSet):
                task = task_digest(self._settings.seed, part)
                for what in self._changes(part, task):
                    self.changed.add(part.id)
                    yield Finding(SETS, item.line, f"set {part.id!r}: {what}")
                self.sets.add(part.id, (item.offset, task))

    def read_verdicts(self) -> Iterator[Finding]:
        for item in self._read(VERDICTS):
            if isinstance(item, Finding):
                yield item
            elif isinstance(verdict := item.record, Verdict):
                self.verdicts.add(verdict.id, (item.line, replace(verdict, detail="", output="", table=None)))

    def read_log(self, name: str) -> Iterator[Finding | tuple[int, AnyEvent]]:
        def line_of(event_id: str) -> int:
            return next((line for log, line in self.events[event_id] if log == name), 0)

        breaks: list[tuple[int, str, str]] = []
        # A writer passes over an edited event, so the next may follow either it or the last sound one.
        tips = {""}
        for item in self._read(name):
            if isinstance(item, Finding):
                yield item
            elif isinstance(item.record, Damage):
                for event_id in _seals(item.raw):
                    tips.add(event_id)
                    self.events.add(event_id, ("", item.line))
            elif earlier := line_of((event := item.record.event).id):
                yield Finding(name, item.line, f"event {event.id} repeats the one at line {earlier}")
            else:
                if item.record.after not in tips:
                    breaks.append((item.line, event.id, item.record.after))
                tips = {event.id}
                self.events.add(event.id, (name, item.line))
                yield item.line, event
        for line, event_id, after in breaks:
            if after and not line_of(after):
                yield Finding(name, line, f"event {after} is missing: it came just before event {event_id}")
            else:
                place = f"after the one at line {line_of(after)}" if after else "first"
                yield Finding(name, line, f"event {event_id} is out of order: it was written {place}")

    def strays(self) -> Iterator[Finding]:
        """After the logs. A returned log that was renamed or put one folder off would be lost unnoticed."""
        for path in sorted([*self._folder.glob("*.toml*"), *self._folder.glob(f"{LOGS}/**/*")]):
            name = path.relative_to(self._folder).as_posix()
            if name in self.logs or path.suffix == ".torn" or not path.is_file():
                continue
            if not all(self.events[event_id] for event_id in _seals(path.read_bytes())):
                yield Finding(name, 1, f"its events do not count. Make it a .toml file directly in {LOGS}/")

    def stored_set(self, set_id: str) -> CandidateSet:
        parts = []
        with (self._folder / SETS).open("rb") as file:
            for offset, _ in self.sets[set_id]:
                file.seek(offset)
                parts.append(decode_line(file.readline(), CandidateSet))
        return merge([part for part in parts if isinstance(part, CandidateSet)])

    def _changes(self, part: CandidateSet, task: str) -> Iterator[str]:
        changed = [
            candidate.id
            for candidate in part.candidates
            if candidate.key != candidate_key(task, candidate)
            and not (self._settings.shared and candidate.id == checksum(task, candidate))
        ]
        if changed and len(changed) == len(part.candidates):
            which = "every candidate" if len(changed) > 1 else f"candidate {changed[0]!r}"
            yield f"its brief, source or id was changed, or {which}, or the session's seed"
        elif part.id not in self.changed and any(earlier != task for _, earlier in self.sets[part.id]):
            yield "an earlier line gives it another brief or source"
        else:
            yield from (f"candidate {name!r} was changed" for name in changed)

    def _read(self, name: str) -> Iterator[_Placed | Finding]:
        """Every record, and a finding for each damaged one and for a torn end."""
        if name not in self._sizes:
            return
        line, offset, size = 1, 0, self._sizes[name]
        with open_records(self._folder / name) as file:
            for raw, record in entries(name, file):
                if offset >= size:
                    return
                start = line + _blank_lines(raw)
                if isinstance(record, Damage):
                    yield Finding(name, start, record.why)
                yield _Placed(start, offset, raw, record)
                line, offset = line + raw.count(b"\n"), offset + len(raw)
                self._done += len(raw)
                self._progress(self._done, self._total)
            file.seek(offset)
            torn = file.read(max(size - offset, 0))
        if torn.strip():
            what = "the last record is torn, as after a crash; it does not count, which is harmless"
            yield Finding(name, line + _blank_lines(torn), what, harmless=True)


def _seals(raw: bytes) -> list[str]:
    return [found.decode() for found in _DIGEST.findall(raw)]


def _blank_lines(raw: bytes) -> int:
    return raw.count(b"\n", 0, len(raw) - len(raw.lstrip()))
