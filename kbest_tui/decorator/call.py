"""One call of a decorated function, from its arguments to what it returns or raises."""

import os
import shlex
import typing
from collections.abc import Mapping, Sequence
from contextlib import suppress
from functools import partial
from typing import Any

from kbest_tui.decorator import brief, signatures
from kbest_tui.decorator.content import Returned, rebuilt
from kbest_tui.decorator.options import CallOptions
from kbest_tui.decorator.recording import CallInfo, Recorder, Settled
from kbest_tui.decorator.results import Attempt, Deferred, NoWinner, Result, Task
from kbest_tui.decorator.running_call import FinishedCall, Work, no_answer
from kbest_tui.decorator.scheduler import Scheduler, best, said
from kbest_tui.intake import values
from kbest_tui.model.candidates import Candidate
from kbest_tui.model.checks import SOURCE
from kbest_tui.model.errors import KbestError, Misuse
from kbest_tui.model.events import EQUAL
from kbest_tui.model.standing import State
from kbest_tui.model.verdicts import Verdict, Verdicts
from kbest_tui.rules.answers import is_empty
from kbest_tui.rules.rule import apply_rule
from kbest_tui.text.cells import one_line

_MAX_CAUSE = 300
_BUILT_IN = {kind.__name__: kind for kind in (bytes, tuple, set)}


class Decorated:
    """What is worked out once, when the function is decorated."""

    def __init__(self, function: signatures.Function, plan: CallOptions, recorder: Recorder | None) -> None:
        self.function = function
        self.plan = plan
        self.recorder = recorder
        self.name = signatures.name_of(function) or "call"
        self.check = plan.check and signatures.check_caller(plan.check, has_task=plan.task is not None)
        self.task = plan.task and signatures.task_caller(plan.task, function)
        named = (signatures.name_of(plan.check) or "check") if plan.check else "call"
        self.oracle = "check" if named == SOURCE.name else named
        self.signature = signatures.signature_of(function, follow_wrapped=False)
        self.yes_or_no = signatures.signature_of(function).return_annotation in (bool, "bool")
        self.classes: dict[str, type] = {}
        """Those that it has returned, by name."""
        limits = {name: getattr(plan, name) for name in ("k", "agree", "min_score", "stop_at", "timeout")}
        self.policy: dict[str, object] = {
            "function": self.name,
            "check": signatures.fingerprint(plan.check, plan.min_score),
            "on_tie": plan.tie_break,
            **{name: limit for name, limit in limits.items() if limit is not None},
        }

    def rebuild(self, candidate: Candidate) -> object:
        *_, inner = signatures.layers(self.function)
        annotation = None
        with suppress(Exception):  # An annotation is any expression, and may name what is out of scope.
            annotation = typing.get_type_hints(inner, localns=self.classes).get("return")
        return rebuilt(candidate, annotation, [self.classes, getattr(inner, "__globals__", {}), _BUILT_IN])


class Call:
    """`begin`, `settle` and `ask` block where there is a session or a screen."""

    def __init__(self, decorated: Decorated, args: Sequence[Any], kwargs: Mapping[str, Any]) -> None:
        decorated.signature.bind(*args, **kwargs)  # The caller's mistake is no candidate's failure.
        self._decorated = decorated
        self._plan = decorated.plan
        self._call = partial(decorated.function, *args, **kwargs)
        self._task = _checked(decorated.task(args, kwargs)) if decorated.task else None
        self._source = self._task.source if self._task else ""
        self._recorder = decorated.recorder
        if self._recorder:
            self._heading = self._headed(args, kwargs)
        self._entries: Sequence[FinishedCall] = ()
        self._verdicts: Verdicts = {}
        self._settled = Settled("open")
        self._winner: FinishedCall | None = None
        self._unasked = ""

    def begin(self) -> Scheduler | None:
        """None if the session's decision is to stand, which new candidates would undo."""
        rejected: frozenset[str] = frozenset()
        if self._recorder and self._plan.session:
            decided, rejected = self._recorder.look(self._heading)
            if decided:
                self._settled = decided
                return None
        chooses = self._plan.check or self._plan.agree or self._source
        if not (chooses or (self._recorder and self._plan.on_tie != "first")):
            raise Misuse("the Task has no source and there is no `check`, so nothing would choose.")
        work = Work(self._call, self._check, self._decorated.oracle, self._admit)
        return Scheduler(self._plan, work, self._source, rejected)

    def settle(self, scheduler: Scheduler) -> None:
        self._entries = scheduler.entries
        candidates, self._verdicts = scheduler.judged()
        if self._recorder and self._plan.session:
            self._adopt(self._recorder.record(self._heading, self._entries))
        elif ruling := apply_rule(
            candidates, self._verdicts, self._plan.tie_break, agree=self._plan.agree or 0
        ):
            self._winner = self._entries[int(ruling.winner)] if ruling.winner else None
            state: State = "picked" if ruling.winner else "deferred"
            self._settled = Settled(state, "rule", ruling.reason or None, ruling.why, tied=ruling.tied)

    @property
    def wants_person(self) -> bool:
        waits = self._settled.state not in ("picked", "none")
        return self._plan.on_tie == "ask" and waits and self._settled.reason not in ("none-pass", EQUAL)

    def ask(self) -> None:
        try:
            if self._recorder:
                self._adopt(self._recorder.ask(self._heading, self._entries))
        except KbestError as error:  # The calls are paid for, so the caller still gets their results.
            self._unasked = f"Nobody could be asked: {error}"

    def answer(self) -> object:
        if self._winner and self._winner.returned and not self._plan.return_metadata:
            return self._winner.returned.result
        result = self._result()
        if self._plan.return_metadata:
            return result
        if result.state == "picked":
            return result.winner
        if result.state == "none" or result.reason == "none-pass":
            cause = next((attempt.exception for attempt in result.candidates if attempt.exception), None)
            raise NoWinner(self._told("has no winner", result), result) from cause
        raise Deferred(self._told("is deferred", result), result)

    def _headed(self, args: Sequence[Any], kwargs: Mapping[str, Any]) -> CallInfo:
        decorated = self._decorated
        task = self._task or Task(f"{decorated.name}-{os.urandom(6).hex()}")
        told = "" if task.brief or task.source else brief.arguments(decorated.function, args, kwargs)
        derived = "" if task.brief else f"{brief.purpose(decorated.function)}\n{told}".strip()
        return CallInfo(task, derived, decorated.oracle, decorated.policy)

    def _check(self, result: object) -> object:
        return self._decorated.check and self._decorated.check(result, self._task)

    def _admit(self, result: object) -> Returned | str:
        if cause := no_answer(result, yes_or_no=self._decorated.yes_or_no):
            return cause
        returned = Returned(result, quoting=bool(self._source))
        if self._recorder:
            self._decorated.classes[type(result).__name__] = type(result)
            try:
                values.text(returned.candidate.text, "the result")
                values.table(returned.candidate.fields, "the result")
            except values.InputError as refusal:
                return str(refusal).replace("`", "")
        return returned

    def _adopt(self, settled: Settled) -> None:
        self._settled = settled
        won = said(settled.winner) if settled.winner else None
        alike = [entry for entry in self._entries if entry.returned and said(entry.candidate) == won]
        self._winner = best(alike) if alike else None

    def _result(self) -> Result[Any]:
        settled, session = self._settled, self._plan.session
        attempts = tuple(_attempt(entry, self._verdicts[str(entry.number)]) for entry in self._entries)
        won = self._winner and attempts[self._winner.number]
        return Result(
            state=settled.state,
            winner=won.result if won else settled.winner and self._decorated.rebuild(settled.winner),
            winner_score=won.score if won else settled.score,
            winner_index=won.index if won else None,
            tied=settled.tied,
            candidates=attempts,
            by=settled.by,
            reason=settled.reason,
            rationale=settled.rationale,
            set=values.name(self._heading.task.id, "id") if session else None,
            session=session,
        )

    def _told(self, what: str, result: Result[Any]) -> str:
        subject = f"set {result.set!r}" if result.set else f"{self._decorated.name}()"
        why = {
            "none": f"a reviewer found none right ({result.rationale})",
            "disputed": "its reviewers disagree",
            "open": "the session has an oracle yet to run",
        }.get(result.state, result.rationale or result.reason)
        lines = [f"{subject} {what}: {why}."]
        lines += [f"  candidate {a.index}: {a.error[:_MAX_CAUSE]}" for a in result.candidates if a.error]
        if self._unasked:
            lines.append(self._unasked)
        all_failed = bool(self._entries) and not any(entry.returned for entry in self._entries)
        if result.session and result.state != "none" and result.reason != EQUAL and not all_failed:
            command = "check" if result.state == "open" else "resolve"
            lines.append(f"Run `kbest {command} {shlex.quote(str(result.session))}`.")
        return "\n".join(map(one_line, lines))


def _checked(task: object) -> Task:
    if not isinstance(task, Task):
        raise Misuse(f"`task` gave a {type(task).__name__}. Have it give Task(id, brief, source).")
    return task


def _attempt(entry: FinishedCall, verdicts: Sequence[Verdict]) -> Attempt[Any]:
    error = next((verdict.detail for verdict in verdicts if verdict.status != "pass"), None)
    if error is None and is_empty(entry.candidate):
        error = "the result is empty"
    result = entry.returned.result if entry.returned else None
    return Attempt(result, entry.verdict.score, entry.number, error, entry.exception)
