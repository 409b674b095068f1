"""Writes an input's sets to `sets.jsonl`, one line for each set that is new or has changed."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

from msgspec.structs import replace

from kbest_tui.model.candidates import IncomingSet
from kbest_tui.model.encoding import encodable
from kbest_tui.session.disk import Appender
from kbest_tui.session.index.sync import Index
from kbest_tui.session.joining import join
from kbest_tui.session.records import encode_line


@dataclass
class Added:
    """What an input did to a session, in sets, and how many of its candidates were new."""

    new: int = 0
    grown: int = 0
    unchanged: int = 0
    candidates: int = 0


class _WriteLabels(Protocol):
    """Stores a set's labels, by candidate key. It keeps this module from importing the answer key."""

    def __call__(self, set_id: str, labels: dict[str, bool], *, known: bool) -> None: ...


class SetWriter:
    """Joins each arriving set to what the session has of it, and counts the results in `added`."""

    def __init__(self, index: Index, seed: str, file: Appender, write_labels: _WriteLabels) -> None:
        self.added = Added()
        self.repositories: set[str] = set()
        """Those that the arriving sets name."""
        self._index = index
        self._seed = seed
        self._file = file
        self._write_labels = write_labels
        self._was_empty = not index.read(lambda tables: tables.rows("SELECT 1 FROM sets LIMIT 1"))

    def take(self, group: Sequence[IncomingSet], *, skip_known: bool) -> None:
        """Writes one set, given as all the parts that the input has of it."""
        set_id = encodable(group[0].set.id)
        self.repositories.update(encodable(part.set.base.repo) for part in group if part.set.base)
        known = None if self._was_empty else self._index.read(lambda tables: tables.set(set_id))
        if known and skip_known:
            self.added.unchanged += 1
            return
        line, keys = join(self._seed, known, *(replace(part.set, id=set_id) for part in group))
        if line:
            self._file.write(encode_line(line))
            self.added.candidates += len(line.candidates)
        if not known:
            self.added.new += 1
        elif line and line.candidates:
            self.added.grown += 1
        else:
            self.added.unchanged += 1
        labels = {
            key: label
            for part, part_keys in zip(group, keys, strict=True)
            for key, label in zip(part_keys, part.correct, strict=False)
            if label is not None
        }
        self._write_labels(set_id, labels, known=bool(known))
