"""The k calls of one decorated call: which to start, and which count.

It runs nothing itself, so threads and an event loop follow the same rules.
"""

import time
from collections.abc import Sequence
from functools import cached_property

from msgspec.structs import replace

from kbest_tui.decorator.options import CallOptions
from kbest_tui.decorator.running_call import FinishedCall, RunningCall, Work
from kbest_tui.model.candidates import Candidate, CandidateSet
from kbest_tui.model.checks import SOURCE, is_quoted
from kbest_tui.model.declarations import Declarations
from kbest_tui.model.encoding import digest
from kbest_tui.model.verdicts import Verdict, Verdicts, overall
from kbest_tui.rules.answers import answer_key, is_empty
from kbest_tui.rules.source import check_source
from kbest_tui.text.matching import Haystack

REJECTED = Verdict("fail", "a reviewer found this answer wrong")


class Scheduler:
    """Entries count in index order, so the outcome is that of calls made one after another."""

    def __init__(self, plan: CallOptions, work: Work, source: str, rejected: frozenset[str]) -> None:
        self.plan = plan
        self.work = work
        self.entries: list[FinishedCall] = []
        self.over = False
        self._source = source
        self._rejected = rejected
        self._running: dict[int, RunningCall] = {}
        self._early: dict[int, FinishedCall] = {}
        self._started = 0
        self._sourced: dict[str, Verdict] = {}

    def due(self) -> list[RunningCall]:
        """The calls to start now. None starts after one that looks like the last."""
        if any(map(self._reaches, self._early.values())):
            return []
        room = min(self.plan.width - len(self._running), self.plan.k - self._started)
        trials = [RunningCall(self._started + n, self.plan, self.work) for n in range(room)]
        self._running |= {trial.number: trial for trial in trials}
        self._started += room
        return trials

    @property
    def patience(self) -> float | None:
        """The seconds until a call times out."""
        if self.plan.timeout is None:
            return None
        return max(min(trial.deadline for trial in self._running.values()) - time.monotonic(), 0)

    def finish(self, entry: FinishedCall) -> None:
        if self._running.pop(entry.number, None) is None:
            return
        rejected = self._rejected and answer_key(entry.candidate) in self._rejected
        verdict = REJECTED if rejected else entry.verdict
        self._early[entry.number] = entry._replace(verdict=replace(verdict, oracle=self.work.oracle))
        while not self.over and (following := self._early.pop(len(self.entries), None)):
            self.entries.append(following)
            self.over = len(self.entries) == self.plan.k or self._stops(following)

    def expire(self) -> list[RunningCall]:
        late = [trial for trial in self._running.values() if trial.deadline <= time.monotonic()]
        for trial in late:
            self.finish(trial.timed_out())
            trial.abandoned = True
        return late

    def abandon(self) -> None:
        for trial in self._running.values():
            trial.abandoned = True

    def judged(self) -> tuple[CandidateSet, Verdicts]:
        """The entries as a set, keyed by their numbers, with every verdict that a session would give it."""
        keyed = tuple(replace(entry.candidate, key=str(entry.number)) for entry in self.entries)
        candidates = CandidateSet(id="", source=self._source, candidates=keyed)
        by_source = is_quoted(candidates, Declarations(has_source=True))
        return candidates, {
            str(entry.number): (entry.verdict, self._by_source(entry)) if by_source else (entry.verdict,)
            for entry in self.entries
        }

    def _reaches(self, entry: FinishedCall) -> bool:
        verdict, bar = entry.verdict, self.plan.stop_at
        if bar is None or verdict.status != "pass" or verdict.score is None:
            return False
        return verdict.score >= bar and not is_empty(entry.candidate)

    def _stops(self, entry: FinishedCall) -> bool:
        return self._reaches(entry) and overall(self.judged()[1][str(entry.number)]) == "pass"

    def _by_source(self, entry: FinishedCall) -> Verdict:
        if (content := repr(entry.candidate.content)) not in self._sourced:
            verdict = check_source(entry.candidate, self._haystack, Declarations(has_source=True))
            self._sourced[content] = replace(verdict, oracle=SOURCE.name)
        return self._sourced[content]

    @cached_property
    def _haystack(self) -> Haystack:
        return Haystack(self._source)


def said(candidate: Candidate) -> str:
    """Equal for two candidates that a session gives one verdict."""
    return digest(candidate.content)


def best(entries: Sequence[FinishedCall]) -> FinishedCall:
    """Of entries that say the same, the one that speaks for them: a check need not agree with itself."""
    return max(entries, key=lambda e: (e.verdict.status == "pass", e.verdict.score or 0, -e.number))
