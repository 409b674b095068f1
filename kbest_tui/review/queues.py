"""Which sets wait for a reviewer, in each of the jobs."""

import heapq
from collections.abc import Sequence, Set

from kbest_tui.model.candidates import CandidateSet
from kbest_tui.model.encoding import digest
from kbest_tui.model.events import Audit, Decision
from kbest_tui.review.decide import Job
from kbest_tui.session.index.queries import Selection, Summary
from kbest_tui.session.store import Session


class Queue:
    """The sets that wait for a reviewer, in input order. A subclass may choose its own order and its end.

    `left_out` is the ids of the sets that the sitting has skipped or finished. The methods that answer a
    question change nothing, so another thread may call them to prepare the next set.
    """

    def __init__(self, job: Job, stages: tuple[Selection, ...], finished: Selection | None = None) -> None:
        self.job = job
        self.stages = stages
        """The waiting sets. Each stage is worked to its end before the next."""
        self.finished = finished
        """The sets that earlier sittings got through, so that the count carries on from there."""
        self.notice = ""
        """News for the reviewer, such as why the queue has ended. Whoever shows it clears it."""

    def next(self, after: int, left_out: Set[str]) -> Summary | None:
        """The set to show after the one with this number (0 at the start), or None at the end."""
        stages = (stage.among(left_out, False) for stage in self.stages)
        return next(filter(None, (stage.after(after).first() or stage.first() for stage in stages)), None)

    def narrow(self, candidate_set: CandidateSet) -> CandidateSet:
        """The part of a set to show. A decision on less than the whole is a vote, and settles nothing."""
        return candidate_set

    def count_waiting(self, left_out: Set[str]) -> int:
        """How many sets are waiting."""
        return sum(stage.among(left_out, False).count() for stage in self.stages)

    def count_finished(self, left_out: Set[str]) -> int:
        """How many sets the reviewer has got through."""
        return self.finished.among(left_out, False).count() if self.finished else 0

    def is_waiting(self, number: int, left_out: Set[str]) -> bool:
        """Whether the set with this number is waiting."""
        return any(stage.among(left_out, False).numbered([number]).count() for stage in self.stages)

    def job_for(self, number: int) -> Job:
        """The job in which a set is decided. One opened from outside the queue is only reviewed."""
        within = (*self.stages, *filter(None, [self.finished]))
        inside = self.job == "review" or any(sets.numbered([number]).count() for sets in within)
        return self.job if inside else "review"

    def progress(self) -> str:
        """A line on how far the queue is from its goal, if it has one besides being emptied."""
        return ""

    def on_decision(self, decision: Decision) -> None:
        """React to a decision that the reviewer has just recorded."""

    def on_undo(self, decision: Decision) -> None:
        """React to the reviewer taking a decision back."""

    def on_skip(self, set_id: str) -> None:
        """React to the reviewer passing over a waiting set."""

    def on_refresh(self) -> None:
        """React to what others have written to the session."""


def review_queue(
    session: Session, who: str, *, everything: bool = False, shard: tuple[int, int] = (1, 1)
) -> Queue:
    sets = session.sets.shard(*shard)
    return _to_review(sets if everything else sets.picked_by_rule(False), who)


def chosen_queue(session: Session, who: str, set_ids: Sequence[str]) -> Queue:
    return _to_review(session.sets.among(set_ids), who)


def resolve_queue(session: Session, who: str, shard: tuple[int, int] = (1, 1)) -> Queue:
    sets = session.sets.shard(*shard).unresolved()
    return Queue("resolve", (sets.deferred_by(who, False), sets.deferred_by(who)))


def audit_queue(session: Session, who: str, size: int) -> Queue:
    """The sample comes from the seed: nobody can draw again until it flatters."""
    picks = (summary.id for summary in session.sets.picked_by_rule())
    sample = heapq.nsmallest(size, picks, key=lambda set_id: digest(session.settings.seed, "audit", set_id))
    done = {set_id for set_id in sample if _has_audited(session, set_id, who)}
    return Queue("audit", (session.sets.among(set(sample) - done),), session.sets.among(done))


def _to_review(sets: Selection, who: str) -> Queue:
    return Queue("review", (sets.ruled_on_by(who, False),), sets.ruled_on_by(who))


def _has_audited(session: Session, set_id: str, who: str) -> bool:
    snapshot = session.snapshot(set_id)
    ruling = snapshot.ruling.id if snapshot.ruling else ""
    return any(isinstance(d, Audit) and d.who == who and d.audited == ruling for d in snapshot.decisions)
