"""Which probes apply to a set, and the identity of the table that each owes it."""

from collections.abc import Iterator

from kbest_tui.model.candidates import Candidate, CandidateSet
from kbest_tui.model.checks import Check
from kbest_tui.model.encoding import digest
from kbest_tui.model.outputs import table_id
from kbest_tui.model.settings import Oracle, Settings


def probe_checks(candidate_set: CandidateSet, settings: Settings) -> Iterator[Check]:
    """A check of the whole set for each probe that applies. Its id changes with the set's inputs."""
    for probe in settings.oracle:
        if probe.is_probe and _applies(probe, candidate_set):
            mark = digest(table_id(probe, candidate_set), candidate_set.probe_inputs, candidate_set.language)
            yield Check(probe, candidate_set, Candidate(), mark)


def _applies(probe: Oracle, candidate_set: CandidateSet) -> bool:
    candidates = candidate_set.candidates
    if probe.kind == "probe-python" and not any(candidate.kind == "text" for candidate in candidates):
        return False
    return len(candidates) > 1
