"""Races agents at one task, and keeps what each leaves as a candidate."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from msgspec.structs import replace

from kbest_tui.agents.attempt import AgentTask, Cancelled, FalseStart, Try, attempt, fault_of
from kbest_tui.agents.from_git import task_id
from kbest_tui.agents.schedule import has_passer, out_of_patience, still_owed
from kbest_tui.check.run import check
from kbest_tui.model.candidates import Candidate, CandidateSet, IncomingSet
from kbest_tui.model.events import Race
from kbest_tui.process.pool import Pool
from kbest_tui.rules.answers import is_empty
from kbest_tui.session.store import Session


@dataclass
class RaceProgress:
    """How a race stands, in counts that tie nothing to a name."""

    owed: int
    running: int = 0
    finished: int = 0
    losses: Counter[str] = field(default_factory=Counter)
    """The tries that left no candidate, by what went wrong."""
    false_starts: list[str] = field(default_factory=list)
    stopped: str = ""
    """The stopping rule that ended it before the cap."""


def set_for(task: AgentTask, criteria: str = "", language: str = "") -> CandidateSet:
    """As yet empty."""
    name = task_id(task.brief, task.base, "text") if task.text else task_id(task.brief, task.base)
    base = None if task.text else task.base
    return CandidateSet(
        id=name, brief=task.brief, criteria=criteria, language=language, base=base, candidates=()
    )


class AgentRun:
    """Leaves out the tries that the session has from an earlier run."""

    def __init__(
        self, session: Session, empty: CandidateSet, rule: Race, rounds: Sequence[list[Try]]
    ) -> None:
        self._session = session
        self._set = empty
        self._rule = rule
        self.repo = Path(empty.base.repo) if empty.base else None
        if known := self.known():
            self._set = replace(empty, base=known.base)  # The repository may have moved.
        self._owed = still_owed(rounds, known.candidates if known else ())
        self.tally = RaceProgress(len(self._owed))

    def known(self) -> CandidateSet | None:
        """The set as the session has it, once there is a candidate."""
        return self._session.set(self._set.id) if self._session.sets.with_id(self._set.id).count() else None

    def run(self, task: AgentTask, jobs: int, show: Callable[[RaceProgress], None]) -> None:
        self._session.record(self._rule)
        with Pool(jobs) as pool:
            self._apply_stopping_rule(pool)
            for _, result in pool.map(lambda turn: self._try(task, turn, pool), self._starts(show)):
                self._count(result)
                show(self.tally)
                self._apply_stopping_rule(pool)

    def _starts(self, show: Callable[[RaceProgress], None]) -> Iterator[Try]:
        for turn in self._owed:
            if self.tally.stopped:
                return
            self.tally.running += 1
            show(self.tally)
            yield turn

    def _try(self, task: AgentTask, turn: Try, pool: Pool) -> Candidate | FalseStart | None:
        try:
            candidate = attempt(task, turn, pool.cancel)
        except Cancelled:
            return None
        except FalseStart as fault:
            return fault
        # Stored from the worker, which ctrl+c waits for.
        self._session.add([IncomingSet(replace(self._set, candidates=(candidate,)))])
        return candidate

    def _count(self, result: Candidate | FalseStart | None) -> None:
        tally = self.tally
        tally.running -= 1
        tally.finished += result is not None
        if isinstance(result, FalseStart):
            tally.false_starts.append(str(result))
            tally.losses["could not start"] += 1
        elif result and is_empty(result):
            nothing = "printed nothing" if result.patch is None else "changed nothing"
            tally.losses[fault_of(result) or nothing] += 1

    def _apply_stopping_rule(self, pool: Pool) -> None:
        rule, tally = self._rule, self.tally
        if tally.stopped or tally.finished == tally.owed or not (known := self.known()):
            return
        if rule.first_pass:
            check(self._session, [known.id], repo=self.repo)
            snapshot = self._session.snapshot(known.id)
            if has_passer(snapshot.set, snapshot.verdicts):
                tally.stopped = "a candidate passed"
                pool.cancel.set()
                return
        # The tries under way are paid for, and one of them may yet be new, so they run to their end.
        if out_of_patience(rule, known.candidates):
            tally.stopped = f"nothing new came of {rule.patience} in a row"
