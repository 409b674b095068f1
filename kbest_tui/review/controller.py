"""One reviewer's sitting: the flow from set to set. Screens drive it, and so can a test."""

from itertools import islice
from typing import NamedTuple

from kbest_tui.model.blind import BlindSet
from kbest_tui.model.errors import KbestError
from kbest_tui.model.events import Decision
from kbest_tui.review.decide import Choice, Job, decide, job_of, last_decision, undo, view_of
from kbest_tui.review.item import ReviewItem, review_item
from kbest_tui.review.overview import Overview
from kbest_tui.review.queues import Queue
from kbest_tui.review.reveal import own_decision, reveal
from kbest_tui.session.index.queries import Selection, Summary
from kbest_tui.session.snapshot import SetSnapshot
from kbest_tui.session.store import Session

_RECENT = 50
"""How many events back to look for rationales to offer again."""


class _OpenSet(NamedTuple):
    number: int
    job: Job
    snapshot: SetSnapshot
    item: ReviewItem


class ReviewController:
    """Hands out blind values only: the session and its cases stay in here."""

    def __init__(self, session: Session, who: str, queue: Queue) -> None:
        self.who = who
        self.job = queue.job
        self.name = session.path.name
        self.overview = Overview(session, who, sees_all=queue.job == "resolve")
        self.skipped: set[str] = set()
        self.done_count = 0
        """The sets of the queue that are done or skipped."""
        self.waiting = 0
        self._session = session
        self._queue = queue
        self._decision_ids: set[str] = set()
        self._finished_sets: set[str] = set()
        self._open: _OpenSet | None = None
        self._ahead: _OpenSet | None = None
        self._before: _OpenSet | None = None
        self._last: BlindSet | None = None
        self._recount()
        self._show(self._next())

    @property
    def item(self) -> ReviewItem | None:
        """None once the queue is empty."""
        return self._open.item if self._open else None

    @property
    def decided(self) -> int:
        """In this sitting, less what was undone."""
        return len(self._decision_ids)

    @property
    def needs_rationale(self) -> bool:
        return self._session.settings.policy.require_rationale

    @property
    def can_undo(self) -> bool:
        return self._to_undo() is not None

    def recent_rationales(self) -> list[str]:
        events = islice(self._session.events_by(self.who), _RECENT)
        return list(dict.fromkeys(e.rationale for e in events if isinstance(e, Decision) and e.rationale))

    def record(self, choice: Choice) -> Decision:
        """If this raises, nothing was recorded. Otherwise `move_on` comes next."""
        current = self._current()
        return decide(self._session, current.snapshot, current.item.view, self.who, choice, current.job)

    def move_on(self, decision: Decision) -> None:
        self._decision_ids.add(decision.id)
        self._last = self._current().item.view
        self.skipped.discard(decision.set)
        if self.job == job_of(decision) != "review" and self.counts(decision):
            self._finished_sets.add(decision.set)
        self._recount()
        self._show(self._next())

    def skip(self) -> None:
        if self.is_waiting:
            self.skipped.add(self._current().snapshot.set.id)
            self._recount()
        self._show(self._next())

    def undo(self) -> Decision:
        """Takes back this reviewer's last decision in this job, of whichever sitting, and opens its set."""
        self._session.refresh()
        if not (decision := self._to_undo()):
            raise KbestError("You have no decision to undo here.")
        undo(self._session, decision)
        self._decision_ids.discard(decision.id)
        self._last = None
        self._finished_sets.discard(decision.set)
        self.open(decision.set)
        return decision

    def open(self, set_id: str) -> None:
        """Any set, in the queue or not."""
        self.skipped.discard(set_id)
        self._recount()
        self._show(self._session.sets.with_id(set_id).first())

    def take_up_skipped(self) -> None:
        self.skipped.clear()
        self._recount()
        self._show(self._next())

    def poll(self) -> bool:
        """Takes in others' work. The open set stays as it is, so that no label moves under a finger."""
        if changed := self._session.refresh(wait=False):
            self._recount()
            if not self._open:
                self._show(self._next())
        return changed

    def change_notice(self) -> str:
        """What has happened to the open set since it was opened, if it bears on deciding it."""
        if not self._open:
            return ""
        then, now = self._open.snapshot, self._session.snapshot(self._open.snapshot.set.id)
        if now.set.compared != then.set.compared:
            return "New candidates have joined this set, so a decision on these will not count. R shows them."
        if self.job == "resolve" and now.standing.state != then.standing.state and not self.is_waiting:
            return "Someone else has settled this set meanwhile. s moves on; R shows their note."
        if own_decision(now, self._open.item.view, self.who) not in (None, *then.decisions):
            return "You have decided this set in another terminal. s moves on."
        return ""

    def counts(self, decision: Decision) -> bool:
        """Not if its set had gained candidates by the time it was made."""
        return self._session.set(decision.set).compared == decision.compared

    def look_ahead(self) -> ReviewItem | None:
        """Gets the next set ready. This may run on another thread."""
        summary, current = self._next(), self._open
        if summary and current and summary.number != current.number:
            self._ahead = self._prepare(summary)
            return self._ahead.item
        return None

    def reveal(self, *, peek: bool) -> tuple[str, str]:
        """A title and text on the open set, for a peek or once it is decided, or else on the one before."""
        current = self._current() if peek else self._open
        decided = peek or (current and own_decision(current.snapshot, current.item.view, self.who))
        if not (view := current.item.view if current and decided else self._last):
            raise KbestError("Authors show once you have decided a set. P peeks now, and the log says so.")
        return view.title, reveal(self._session, view, self.who)

    @property
    def is_waiting(self) -> bool:
        """Whether the open set is in the queue."""
        return any(stage.numbered([self._current().number]).count() for stage in self._stages())

    def _current(self) -> _OpenSet:
        if self._open is None:
            raise KbestError("No set is open.")
        return self._open

    def _to_undo(self) -> Decision | None:
        return last_decision(
            self._session, self.who, lambda d: job_of(d) == self.job or d.id in self._decision_ids
        )

    def _stages(self) -> list[Selection]:
        return [stage.among(self.skipped | self._finished_sets, False) for stage in self._queue.stages]

    def _recount(self) -> None:
        finished = (
            self._queue.finished.among(self._finished_sets, False).count() if self._queue.finished else 0
        )
        self.done_count = finished + len(self.skipped | self._finished_sets)
        self.waiting = sum(stage.count() for stage in self._stages())

    def _next(self) -> Summary | None:
        after = self._open.number if self._open else 0
        found = (stage.after(after).first() or stage.first() for stage in self._stages())
        return next(filter(None, found), None)

    def _show(self, summary: Summary | None) -> None:
        self._before, self._open = self._open, self._prepare(summary) if summary else None

    def _prepare(self, summary: Summary) -> _OpenSet:
        """Masking a long set takes a while, so the view is kept from a set that is as it was."""
        snapshot, job = self._session.snapshot(summary.id), self._queue.job_for(summary.number)
        near = [other for other in (self._ahead, self._open, self._before) if other and other.job == job]
        view = next((other.item.view for other in near if _looks(other.snapshot) == _looks(snapshot)), None)
        view = view or view_of(snapshot, self.who, job)
        return _OpenSet(summary.number, job, snapshot, review_item(snapshot, view, self.who, job))


def _looks(snapshot: SetSnapshot) -> tuple[object, ...]:
    return snapshot.set, snapshot.settings, snapshot.verdicts
