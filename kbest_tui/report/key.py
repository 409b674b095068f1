"""An answer key, matched to a session's candidates one set at a time."""

import sqlite3
from collections.abc import Iterable, Iterator

import msgspec
from msgspec import Struct

from kbest_tui.model.candidates import CandidateSet
from kbest_tui.report.labels import Labels, content_names

_decode = msgspec.json.Decoder(Labels).decode


class KeyUse(Struct, frozen=True):
    """How many labels a key has, and how many of them match a candidate."""

    labels: int
    matched: int


class Key:
    """An answer key. It is kept in a temporary database, since it may be as long as the session."""

    def __init__(self, records: Iterable[Labels]) -> None:
        self.records = self._labels = self._matched = 0
        self._store = sqlite3.connect("")
        self._store.execute("CREATE TABLE labels (set_id TEXT, body BLOB)")
        try:
            self._store.executemany("INSERT INTO labels VALUES (?, ?)", self._rows(records))
        except BaseException:
            self.close()
            raise
        self._store.execute("CREATE INDEX by_set ON labels (set_id)")

    def close(self) -> None:
        self._store.close()

    @property
    def use(self) -> KeyUse:
        """How much of the key has matched. It is complete once every set has been asked for."""
        return KeyUse(self._labels, self._matched)

    def labels_of(self, candidate_set: CandidateSet) -> dict[str, bool]:
        """Return a set's labels by candidate key. A later record corrects an earlier one."""
        sql = "SELECT body FROM labels WHERE set_id = ? ORDER BY rowid"
        records = [_decode(body) for (body,) in self._store.execute(sql, [candidate_set.id.strip()])]
        named = {name: label for record in records for name, label in record.correct.items()}
        keys = {candidate.key: candidate.key for candidate in candidate_set.candidates}
        names = keys if named.keys() <= keys.keys() else _other_names(candidate_set) | keys
        self._matched += sum(name in names for record in records for name in record.correct)
        correct = {names[name]: label for name, label in named.items() if name in names}
        # If a right id is mistyped, the candidate that was meant must not be called wrong.
        if any(record.rest_wrong for record in records) and named.keys() <= names.keys():
            return dict.fromkeys(keys, False) | correct
        return correct

    def _rows(self, records: Iterable[Labels]) -> Iterator[tuple[str, bytes]]:
        for record in records:
            self.records += bool(record.correct or record.rest_wrong)
            self._labels += len(record.correct)
            yield record.set, msgspec.json.encode(record)


def _other_names(candidate_set: CandidateSet) -> dict[str, str]:
    candidates = candidate_set.candidates
    authors = [candidate.author for candidate in candidates]
    return {
        **{c.author: c.key for c in candidates if c.author and authors.count(c.author) == 1},
        **{name: c.key for name, c in zip(content_names(candidates), candidates, strict=True)},
        **{c.id: c.key for c in candidates},
    }
