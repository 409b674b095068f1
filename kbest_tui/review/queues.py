"""Which sets wait for a reviewer, in each of the jobs."""

import heapq
from collections.abc import Sequence
from typing import NamedTuple

from kbest_tui.model.encoding import digest
from kbest_tui.model.events import Audit
from kbest_tui.review.decide import Job
from kbest_tui.session.index.queries import Selection
from kbest_tui.session.store import Session


class Queue(NamedTuple):
    job: Job
    stages: tuple[Selection, ...]
    """Each is worked to its end before the next."""
    finished: Selection | None = None
    """What earlier sittings got through, so that the count carries on from there."""

    def job_for(self, number: int) -> Job:
        """A set opened from outside the queue is only reviewed: it is no part of a sample, and nothing in it
        is there to be settled."""
        within = (*self.stages, *filter(None, [self.finished]))
        inside = self.job == "review" or any(sets.numbered([number]).count() for sets in within)
        return self.job if inside else "review"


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
