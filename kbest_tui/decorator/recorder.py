"""Records a decorated function's calls in a session, whose standing is then the call's outcome."""

import getpass
import os
import tempfile
import threading
from collections import defaultdict
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from msgspec.structs import replace

from kbest_tui.check.run import check
from kbest_tui.decorator.brief import scrubbed
from kbest_tui.decorator.options import CallOptions
from kbest_tui.decorator.recording import CallInfo, Settled
from kbest_tui.decorator.running_call import FinishedCall
from kbest_tui.decorator.scheduler import REJECTED, best, said
from kbest_tui.intake.native import arrival
from kbest_tui.model.calls import CALL, call_policy
from kbest_tui.model.candidates import Candidate, CandidateSet, IncomingSet
from kbest_tui.model.encoding import encodable
from kbest_tui.model.errors import KbestError
from kbest_tui.model.events import UnseenPick
from kbest_tui.model.settings import Oracle, Settings
from kbest_tui.model.verdicts import Verdict
from kbest_tui.report.export import winner_of
from kbest_tui.rules.answers import answer_key, is_empty
from kbest_tui.rules.rule import apply_rule, tie_break
from kbest_tui.session.declare import SettingsUpdate
from kbest_tui.session.joining import join
from kbest_tui.session.kept_open import locked_session
from kbest_tui.session.snapshot import SetSnapshot
from kbest_tui.session.store import Session

Review = Callable[[Session, str, Sequence[str]], None]

ORACLE = Oracle("k_best_guess", "recorded")
"""Stands for every decorated function's check. Which check it was is in each set's own policy, so that
changing one, or adding another function, makes no other set's verdicts stale."""

_OUTDATED = Verdict("fail", "made before the present check, which has not seen it")
_MAX_DETAIL = 2_000
_screen = threading.Lock()


class SessionRecorder:
    """If the plan names no session, one lasts only while a person is asked."""

    def __init__(self, plan: CallOptions, review: Review) -> None:
        self._path = plan.session
        self._resume = plan.resume
        self._review = review

    def look(self, heading: CallInfo) -> tuple[Settled | None, frozenset[str]]:
        with locked_session(self._folder, create=True) as session:
            _, known = _find(session, heading)
        if known is None:
            return None, frozenset()
        stands = _outranks_rule(known) or (self._resume and _is_resumable(known, heading))
        return _settled(known) if stands else None, _rejected(known)

    def record(self, heading: CallInfo, entries: Sequence[FinishedCall]) -> Settled:
        with locked_session(self._folder) as session:
            return _settled(_record(session, heading, entries))

    def ask(self, heading: CallInfo, entries: Sequence[FinishedCall]) -> Settled:
        who = encodable(os.environ.get("KBEST_REVIEWER", "").strip() or getpass.getuser())
        with (
            _screen,
            tempfile.TemporaryDirectory(prefix="kbest-") as scratch,
            Session(self._path or Path(scratch, str(heading.policy["function"])), create=True) as session,
        ):
            if self._path is None:  # No rationale would be kept.
                session.configure(SettingsUpdate(require_rationale=False).apply)
            snapshot = _find(session, heading)[1] or _record(session, heading, entries)
            # Someone may have decided it while this call waited for the screen.
            if snapshot.standing.state not in ("picked", "none"):
                self._review(session, who, [snapshot.set.id])
                session.refresh()
            return _settled(session.snapshot(snapshot.set.id))

    @property
    def _folder(self) -> Path:
        assert self._path, "only a call with a session is recorded"
        return self._path


def _find(session: Session, heading: CallInfo) -> tuple[CandidateSet, SetSnapshot | None]:
    """The task as a set with no candidates, and what the session has of it. A clash is refused here."""
    if session.settings.shared:
        raise KbestError(f"{session.path} is a blind copy. Record calls in the original.")
    task = heading.task
    given = {name: getattr(task, name) for name in ("id", "brief", "source", "criteria", "language")}
    new = replace(arrival({**given, "meta": dict(task.meta or {}), "candidates": [""]}).set, candidates=())
    if not session.sets.among([new.id]).count():
        return replace(new, brief=new.brief or heading.derived), None
    known = session.snapshot(new.id)
    join(session.settings.seed, known.set, new)
    maker = call_policy(known.set).get("function", heading.policy["function"])
    if not new.brief and maker != heading.policy["function"]:
        raise KbestError(
            f"set {new.id!r} was made by {maker}(). Give this Task another id, or the same brief."
        )
    return replace(new, meta=new.meta or known.set.meta), known


def _record(session: Session, heading: CallInfo, entries: Sequence[FinishedCall]) -> SetSnapshot:
    new, known = _find(session, heading)
    rejected = _rejected(known) if known else frozenset()
    nothing_new = known and known.standing.state == "none" and not _offers(entries, rejected)
    if known and (nothing_new or _outranks_rule(known)):
        return known
    earlier = _recorded(known) if known else {}
    before = call_policy(known.set) if known else {}
    found = _findings(entries)
    if before.get("check") == heading.policy["check"]:
        found = earlier | found

    def verdict_on(candidate: Candidate) -> Verdict:
        wrong = rejected and answer_key(candidate) in rejected
        return replace(
            REJECTED if wrong else found.get(said(candidate), _OUTDATED), oracle=heading.oracle, id=""
        )

    # A verdict's id covers the set's meta, so a new revision leaves the log's earlier verdicts as they were.
    revised = known and any(earlier.get(said(c)) != verdict_on(c) for c in known.set.candidates)
    policy: dict[str, Any] = {**heading.policy, "revision": before.get("revision", 1) + bool(revised)}
    candidates = tuple(entry.candidate for entry in entries)
    session.configure(_with_oracle)
    session.add([IncomingSet(replace(new, meta=new.meta | {CALL: policy}, candidates=candidates))])
    owed = {c.id: c.candidate for c in session.snapshot(new.id).missing if c.oracle.kind == "recorded"}
    session.record_verdicts([replace(verdict_on(candidate), id=name) for name, candidate in owed.items()])
    check(session, [new.id], may_run=())
    return session.snapshot(new.id)


def _with_oracle(settings: Settings) -> Settings:
    if any(oracle.kind == "recorded" for oracle in settings.oracle):
        return settings
    return replace(settings, oracle=(*settings.oracle, ORACLE))


def _findings(entries: Sequence[FinishedCall]) -> dict[str, Verdict]:
    """A session holds one verdict for each distinct content, and calls that failed all have the same."""
    alike = defaultdict(list)
    for entry in entries:
        alike[said(entry.candidate)].append(entry)
    found = {}
    for content, group in alike.items():
        verdict = best(group).verdict
        details = (entry.verdict.detail for entry in group if entry.verdict.status == verdict.status)
        told = "\n".join(scrubbed(detail)[:_MAX_DETAIL] for detail in dict.fromkeys(details))
        found[content] = replace(verdict, detail=told)
    return found


def _recorded(snapshot: SetSnapshot) -> dict[str, Verdict]:
    contents = {c.id: said(c.candidate) for c in snapshot.checks if c.oracle.kind == "recorded"}
    verdicts = (verdict for verdicts in snapshot.verdicts.values() for verdict in verdicts)
    return {contents[verdict.id]: replace(verdict, id="") for verdict in verdicts if verdict.id in contents}


def _outranks_rule(snapshot: SetSnapshot) -> bool:
    standing = snapshot.standing
    decided = standing.by in ("person", "judge") and standing.state != "none"
    return decided or isinstance(standing.decision, UnseenPick)


def _is_resumable(snapshot: SetSnapshot, heading: CallInfo) -> bool:
    """The present check has seen its candidates, and some are still in the running."""
    policy = call_policy(snapshot.set)
    same = all(policy.get(name) == heading.policy.get(name) for name in ("check", "on_tie", "agree"))
    unseen = any(owed.oracle.kind == "recorded" for owed in snapshot.missing)
    return (
        same and not unseen and snapshot.standing.state != "none" and snapshot.standing.reason != "none-pass"
    )


def _rejected(snapshot: SetSnapshot) -> frozenset[str]:
    """The answers of which a person has said that none is right, however the set has grown since."""
    superseded = {target for decision in snapshot.decisions for target in decision.supersedes}
    nones = [d for d in snapshot.decisions if d.outcome == "none" and d.id not in superseded]
    keys = {key for decision in nones for pane in decision.shown for key in pane.keys}
    return frozenset(answer_key(c) for c in snapshot.set.candidates if c.key in keys and not is_empty(c))


def _offers(entries: Sequence[FinishedCall], rejected: frozenset[str]) -> bool:
    return any(not is_empty(e.candidate) and answer_key(e.candidate) not in rejected for e in entries)


def _settled(snapshot: SetSnapshot) -> Settled:
    standing, winner = snapshot.standing, winner_of(snapshot)
    verdict = _recorded(snapshot).get(said(winner)) if winner else None
    ruling = snapshot.ruling and apply_rule(
        snapshot.set, snapshot.verdicts, tie_break(snapshot.set, snapshot.settings.policy)
    )
    return Settled(
        standing.state,
        standing.by,
        standing.reason,
        standing.decision.rationale if standing.decision else None,
        winner,
        verdict.score if verdict else None,
        bool(ruling and ruling.tied and not (snapshot.ruling and snapshot.ruling.agree)),
    )
