"""Writes an input's sets to `sets.jsonl`, one line for each set that is new or has changed."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Protocol

from msgspec import Struct
from msgspec.structs import replace

from kbest_tui.model.candidates import CandidateSet, IncomingSet
from kbest_tui.model.encoding import encodable
from kbest_tui.model.progress import Progress
from kbest_tui.process.forks import forked_map
from kbest_tui.session.disk import Appender
from kbest_tui.session.index.rows import IndexRows
from kbest_tui.session.index.sync import Index
from kbest_tui.session.joining import join
from kbest_tui.session.records import encode_line

_SETS_A_PAGE = 100


@dataclass
class Added:
    """What an input did to a session, in sets, and how many of its candidates were new."""

    new: int = 0
    grown: int = 0
    unchanged: int = 0
    candidates: int = 0


class _Joined(Struct):
    """What there is to write of one arriving set."""

    id: str
    known: bool
    """The session already had a set with this id."""
    repositories: list[str]
    labels: dict[str, bool]
    """Its part of the answer key: whether each candidate is right, by key."""
    line: bytes = b""
    candidates: int = 0
    """How many candidates the line adds."""


class _WriteLabels(Protocol):
    """Stores a set's labels, by candidate key. A protocol, since only the store may import the key."""

    def __call__(self, set_id: str, labels: dict[str, bool], *, known: bool) -> None: ...


class SetWriter:
    """Joins each arriving set to what the session has of it, and counts the results in `added`."""

    def __init__(self, index: Index, seed: str, file: Appender, write_labels: _WriteLabels) -> None:
        self.added = Added()
        self.repositories: set[str] = set()
        """The repositories that the arriving sets' patches apply to."""
        self._index = index
        self._seed = seed
        self._file = file
        self._write_labels = write_labels

    def take(
        self,
        set_ids: Sequence[str],
        parts_of: Callable[[str], Sequence[IncomingSet]],
        progress: Progress,
        *,
        skip_known: bool,
    ) -> None:
        """Writes these sets. A session's first input needs no look-ups, so every core works on it."""
        is_first = not self._index.read(IndexRows.has_sets)

        def joined(set_id: str) -> _Joined:
            known = None if is_first else self._index.read(lambda tables: tables.set(set_id))
            return _join(self._seed, set_id, known, parts_of(set_id), skip_known=skip_known)

        starts = range(0, len(set_ids), _SETS_A_PAGE)
        pages = [set_ids[start : start + _SETS_A_PAGE] for start in starts]
        spread = forked_map if is_first else map
        for start, page in zip(starts, spread(lambda ids: list(map(joined, ids)), pages), strict=True):
            progress(start, len(set_ids))
            for one in page:
                self._write(one)

    def _write(self, joined: _Joined) -> None:
        self.repositories.update(joined.repositories)
        if joined.line:
            self._file.write(joined.line)
        self.added.candidates += joined.candidates
        if not joined.known:
            self.added.new += 1
        elif joined.candidates:
            self.added.grown += 1
        else:
            self.added.unchanged += 1
        self._write_labels(joined.id, joined.labels, known=joined.known)


def _join(
    seed: str, set_id: str, known: CandidateSet | None, parts: Sequence[IncomingSet], *, skip_known: bool
) -> _Joined:
    repositories = [encodable(part.set.base.repo) for part in parts if part.set.base]
    if known and skip_known:
        return _Joined(set_id, True, repositories, {})
    line, keys = join(seed, known, *(replace(part.set, id=set_id) for part in parts))
    labels = {
        key: label
        for part, part_keys in zip(parts, keys, strict=True)
        for key, label in zip(part_keys, part.correct, strict=False)
        if label is not None
    }
    if not line:
        return _Joined(set_id, bool(known), repositories, labels)
    return _Joined(set_id, bool(known), repositories, labels, encode_line(line), len(line.candidates))
