"""Checks and rules on sets that nothing has happened to yet, where no oracle runs code.

These are the quick ways for a large `add` and for a decorated call. Any set that they pass over is checked
in the usual way.
"""

from functools import partial
from itertools import chain, islice
from typing import cast

from msgspec import Struct

from kbest_tui.check.ruling import check_stamp, due_decision
from kbest_tui.check.tracker import CheckTracker
from kbest_tui.model.verdicts import Verdict
from kbest_tui.oracles.runner import Runner
from kbest_tui.session.drafts import Draft, draft_of
from kbest_tui.session.index.queries import Selection
from kbest_tui.session.records import decode_line, encode_line
from kbest_tui.session.snapshot import SetSnapshot
from kbest_tui.session.store import Session

_MANY = 200
_SETS_A_WRITE = 500


class _Ruled(Struct):
    """A set's new verdicts, and the rule's decision if it makes one."""

    set: str
    verdicts: list[bytes]
    """As lines of their file, which pass between processes faster than verdicts do."""
    decision: Draft | None
    unquoted: bool


def check_new_set(session: Session, snapshot: SetSnapshot) -> SetSnapshot | None:
    """Records one new set's verdicts and decision, and returns the set as it then stands. Hold the lock.

    Returns None, having written nothing, if the set has events or an oracle that reads the user's files.
    """
    if snapshot.events or any(o.kind not in ("source", "recorded") for o in snapshot.settings.oracle):
        return None
    with Runner(session.path) as runner:
        if (verdicts := _new_verdicts(runner, snapshot)) is None:
            return None
    session.record_verdicts(verdicts)
    snapshot = snapshot.with_verdicts(verdicts)
    if decision := due_decision(snapshot):
        snapshot = snapshot.with_events(session.record(decision))
    session.mark_checked([snapshot.set.id], check_stamp(session.settings))
    return snapshot


def check_new_sets(session: Session, unchecked: Selection, runner: Runner, tracker: CheckTracker) -> None:
    """Records verdicts and decisions for the new ones among many unchecked sets, working on every core."""
    settings = session.settings
    if settings.shared or settings.kept or any(oracle.runs_code for oracle in settings.oracle):
        return
    if len(set_ids := unchecked.as_added().ids()) < _MANY:
        return
    found = chain.from_iterable(session.map_pages(partial(_rule_on, runner), set_ids))
    while page := list(islice(found, _SETS_A_WRITE)):
        with session.lock():
            session.refresh()
            if session.settings != settings:
                return
            # Another process may have added to a set, or decided it, meanwhile.
            untouched = set(session.sets.among([one.set for one in page]).as_added().ids())
            ruled = [one for one in page if one.set in untouched]
            written = [
                (line, cast(Verdict, decode_line(line, Verdict))) for one in ruled for line in one.verdicts
            ]
            session.record_verdict_lines(written)
            session.record_drafts([one.decision for one in ruled if one.decision])
            session.mark_checked([one.set for one in ruled], check_stamp(settings))
        for _, verdict in written:
            tracker.checked.count(verdict)
        tracker.checked.unquoted += sum(one.unquoted for one in ruled)
        tracker.pass_over(len(ruled))


def _rule_on(runner: Runner, snapshots: list[SetSnapshot]) -> list[_Ruled]:
    # Each step goes through the whole page, which is a sixth faster than taking each set through all steps.
    checked = [(one, verdicts) for one in snapshots if (verdicts := _new_verdicts(runner, one)) is not None]
    decisions = [due_decision(snapshot.with_verdicts(verdicts)) for snapshot, verdicts in checked]
    return [
        _Ruled(
            snapshot.set.id,
            list(map(encode_line, verdicts)),
            draft_of(decision) if decision else None,
            snapshot.lacks_quotes,
        )
        for (snapshot, verdicts), decision in zip(checked, decisions, strict=True)
    ]


def _new_verdicts(runner: Runner, snapshot: SetSnapshot) -> list[Verdict] | None:
    """The verdicts that a set is owed, or None if it must be checked in the usual way."""
    owed = {check.id: check for check in snapshot.missing}.values()
    if snapshot.errored or snapshot.outdated or any(check.oracle.kind == "recorded" for check in owed):
        return None
    verdicts = [runner.at_once(check) for check in owed]
    return None if any(verdict.status == "error" for verdict in verdicts) else verdicts
