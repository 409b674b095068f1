"""Which candidates share a pane, and the order that a reviewer meets the panes in."""

from collections.abc import Iterable

from kbest_tui.model.candidates import Candidate, CandidateSet
from kbest_tui.model.encoding import digest
from kbest_tui.model.verdicts import Verdicts
from kbest_tui.text.patch import canonical

Keys = tuple[str, ...]


def shuffled_panes(candidate_set: CandidateSet, verdicts: Verdicts, seed: str, who: str) -> list[Keys]:
    panes: dict[tuple[object, ...], list[str]] = {}
    for candidate in candidate_set.candidates:
        findings = tuple((v.oracle, v.status, v.detail) for v in verdicts.get(candidate.key, ()))
        panes.setdefault((*_original(candidate), findings), []).append(candidate.key)
    return shuffled(map(tuple, panes.values()), seed, candidate_set.id, who)


def shuffled(panes: Iterable[Keys], seed: str, set_id: str, who: str) -> list[Keys]:
    """Sorting by a keyed digest shuffles evenly, and alike in every release of Python."""
    return sorted(panes, key=lambda keys: digest(seed, set_id, who, keys[0]))


def _original(c: Candidate) -> tuple[object, ...]:
    """What two candidates must have in common to share a pane. Patches need only make the same change."""
    patch = c.patch and canonical(c.patch)
    fields = None if c.fields is None else digest(c.fields)
    return c.text, patch, c.answer, c.quotes, fields, c.messages, c.cut_off
