"""Which candidates share a pane, and the order that a reviewer meets the panes in."""

from collections.abc import Iterable

from kbest_tui.model.candidates import Candidate, CandidateSet
from kbest_tui.model.encoding import digest
from kbest_tui.model.verdicts import Verdicts
from kbest_tui.text.patch import canonical
from kbest_tui.text.same_change import change_of, joined_keys

Keys = tuple[str, ...]


def shuffled_panes(candidate_set: CandidateSet, verdicts: Verdicts, seed: str, who: str) -> list[Keys]:
    """The keys of each pane's candidates. The first is the one that is shown, and that wins with the pane.

    Patches that make the same change share a pane, which shows the one with the most context.
    """
    patches = {c.key: canonical(c.patch) for c in candidate_set.candidates if c.patch}
    changes = {patch: change for patch in set(patches.values()) if (change := change_of(patch))}
    joined = joined_keys(changes) if changes else {}
    panes: dict[tuple[object, ...], list[str]] = {}
    for candidate in candidate_set.candidates:
        patch = candidate.patch and patches[candidate.key]
        findings = tuple((v.oracle, v.status, v.detail) for v in verdicts.get(candidate.key, ()))
        shared = patch and joined.get(patch, patch), *_all_but_the_patch(candidate), findings
        panes.setdefault(shared, []).append(candidate.key)
    for keys in panes.values() if patches else ():
        keys.sort(key=lambda key: -patches.get(key, "").count("\n"))
    return shuffled(map(tuple, panes.values()), seed, candidate_set.id, who)


def shuffled(panes: Iterable[Keys], seed: str, set_id: str, who: str) -> list[Keys]:
    """Shuffle by sorting on a keyed digest, which is even and the same in every release of Python."""
    return sorted(panes, key=lambda keys: digest(seed, set_id, who, keys[0]))


def _all_but_the_patch(c: Candidate) -> tuple[object, ...]:
    fields = None if c.fields is None else digest(c.fields)
    return c.text, c.answer, c.quotes, fields, c.messages, c.cut_off
