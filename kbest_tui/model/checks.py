"""Which oracles apply to a set, and the identity of each verdict they owe it."""

from collections.abc import Iterator

from msgspec import Struct
from msgspec.structs import replace

from kbest_tui.model.calls import call_policy
from kbest_tui.model.candidates import Candidate, CandidateSet
from kbest_tui.model.encoding import digest
from kbest_tui.model.settings import Oracle, Settings

SOURCE = Oracle("source", "source")


class Check(Struct, frozen=True):
    """One oracle to be put to one candidate. Checks with the same `id` have the same verdict."""

    oracle: Oracle
    set: CandidateSet
    candidate: Candidate
    id: str


def oracles_for(candidate_set: CandidateSet, settings: Settings) -> list[Oracle]:
    """The declared oracles, after the source check if the set calls for it."""
    declared = [oracle for oracle in settings.oracle if _applies(oracle, candidate_set, settings)]
    if not is_quoted(candidate_set):
        return declared
    source = next((oracle for oracle in settings.oracle if oracle.kind == "source"), SOURCE)
    if all(candidate.fields is None and candidate.answer is None for candidate in candidate_set.candidates):
        # A true quote says nothing of the prose around it.
        source = replace(source, advisory=True)
    return [source, *declared]


def is_quoted(candidate_set: CandidateSet) -> bool:
    """What turns the source check on."""
    return bool(candidate_set.source) and any(candidate.quotes for candidate in candidate_set.candidates)


def checks_for(candidate_set: CandidateSet, settings: Settings) -> Iterator[Check]:
    """An id covers all that the oracle could read, so changing any of it makes the verdict stale."""
    for oracle in oracles_for(candidate_set, settings):
        yield from _checks(oracle, candidate_set, candidate_set.candidates)


def base_check(oracle: Oracle, candidate_set: CandidateSet) -> Check | None:
    """The oracle put to the tree that the candidates' authors started from."""
    has_patches = not candidate_set.candidates or any(c.patch is not None for c in candidate_set.candidates)
    if oracle.runs_code and candidate_set.base and has_patches:
        return next(_checks(oracle, candidate_set, (Candidate(patch=candidate_set.base.start),)))
    return None


def _applies(oracle: Oracle, s: CandidateSet, settings: Settings) -> bool:
    if oracle.kind == "recorded":
        return bool(call_policy(s))
    if settings.shared and oracle.kind == "reported":  # It stands in only where the real one applied.
        return any(report.name == oracle.target for candidate in s.candidates for report in candidate.checks)
    return oracle.kind != "source"


def _checks(oracle: Oracle, s: CandidateSet, candidates: tuple[Candidate, ...]) -> Iterator[Check]:
    itself = replace(oracle, advisory=False, folder="", files=(), contents="", base_commit="")
    task = digest(itself, s.id, s.brief, s.source, s.meta, s.base and s.base.identity)
    if oracle.kind == "command":
        task += s.language  # It gives the candidate's file its suffix.
    for candidate in candidates:
        reported = candidate.checks if oracle.kind == "reported" else ()
        yield Check(oracle, s, candidate, digest(task, candidate.content, reported))
