"""One input's way into `sets.jsonl`."""

from dataclasses import dataclass
from typing import Any

from msgspec.structs import replace

from kbest_tui.model.candidates import CandidateSet
from kbest_tui.model.encoding import encodable
from kbest_tui.session.index.sync import Writer
from kbest_tui.session.joining import amendments, join
from kbest_tui.session.records import encode_line

_UNCHANGED, _GROWN = 1, 2


@dataclass
class Added:
    """What an input did to a session, in sets, and how many of its candidates were new."""

    new: int = 0
    grown: int = 0
    unchanged: int = 0
    candidates: int = 0


class SetWriter:
    """An input may give one set on many lines. It is counted once, and only its last criteria or meta are
    stored, so that the same input again stores nothing."""

    def __init__(self, writer: Writer, seed: str, *, skip_known: bool) -> None:
        self._writer = writer
        self._seed = seed
        self._skip_known = skip_known
        [(self._known,)] = writer.tables.rows("SELECT coalesce(max(n), 0) FROM sets")
        self._fates = bytearray(self._known)
        self._amended: dict[str, dict[str, Any]] = {}
        self._added = Added()

    def take(self, new: CandidateSet) -> tuple[str, list[str], bool]:
        """The set's id, the keys that its candidates go by, and whether the session had the set already."""
        if (set_id := encodable(new.id)) != new.id:
            new = replace(new, id=set_id)
        number = self._writer.tables.number(set_id)
        old = 0 < number <= self._known
        if old:
            self._fates[number - 1] = self._fates[number - 1] or _UNCHANGED
            if self._skip_known:
                return set_id, [], True
        if set_id in self._amended:
            new = replace(new, **self._amended.pop(set_id) | amendments(new))
        line, keys = join(self._seed, self._stored(set_id) if number else None, new)
        if line and number and not line.candidates:
            self._amended[set_id] = amendments(line)
        elif line:
            self._writer.write(encode_line(line), line)
            self._added.new += not number
            self._added.candidates += len(line.candidates)
            if old:
                self._fates[number - 1] = _GROWN
        return set_id, keys, bool(number)

    def finish(self) -> Added:
        for set_id, amended in self._amended.items():
            line, _ = join(
                self._seed, self._stored(set_id), CandidateSet(id=set_id, candidates=(), **amended)
            )
            if line:
                self._writer.write(encode_line(line), line)
        self._writer.file.flush()
        self._added.grown, self._added.unchanged = self._fates.count(_GROWN), self._fates.count(_UNCHANGED)
        return self._added

    def _stored(self, set_id: str) -> CandidateSet | None:
        self._writer.file.flush()
        return self._writer.tables.set(set_id)
