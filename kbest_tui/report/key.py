"""An answer key, matched to a session's candidates one set at a time."""

from collections import defaultdict
from collections.abc import Iterable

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
    """An answer key, by set. Its records are kept encoded, since it may be as long as the session."""

    def __init__(self, records: Iterable[Labels]) -> None:
        self.is_empty = True
        self.labels = 0
        self._by_set: defaultdict[str, list[bytes]] = defaultdict(list)
        for record in records:
            if record.correct or record.rest_wrong:
                self.is_empty = False
            self.labels += len(record.correct)
            self._by_set[record.set].append(msgspec.json.encode(record))

    def labels_of(self, candidate_set: CandidateSet) -> tuple[dict[str, bool], int]:
        """Return a set's labels by candidate key, and how many of the key's labels match. Later ones win."""
        records = list(map(_decode, self._by_set.get(candidate_set.id.strip(), ())))
        named = {name: label for record in records for name, label in record.correct.items()}
        keys = {candidate.key: candidate.key for candidate in candidate_set.candidates}
        names = keys if named.keys() <= keys.keys() else _other_names(candidate_set) | keys
        matched = sum(name in names for record in records for name in record.correct)
        correct = {names[name]: label for name, label in named.items() if name in names}
        # If a right id is mistyped, the candidate that was meant must not be called wrong.
        if any(record.rest_wrong for record in records) and named.keys() <= names.keys():
            return dict.fromkeys(keys, False) | correct, matched
        return correct, matched


def _other_names(candidate_set: CandidateSet) -> dict[str, str]:
    """Return candidates' keys by author, content and input id. Where names clash, an id wins."""
    candidates = candidate_set.candidates
    authors = [candidate.author for candidate in candidates]
    return {
        **{c.author: c.key for c in candidates if c.author and authors.count(c.author) == 1},
        **{name: c.key for name, c in zip(content_names(candidates), candidates, strict=True)},
        **{c.id: c.key for c in candidates},
    }
