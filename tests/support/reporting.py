"""Scripted decisions by input id, and the report on them."""

import json
from importlib.resources import files
from pathlib import Path

from kbest_tui.model.events import Judgement
from kbest_tui.review.decide import Choice, decide, view_of
from kbest_tui.session.store import Session
from tests.support.cli import add_sets, kbest

NOTES = Path(str(files("kbest_tui.demo") / "notes.jsonl"))


def notes():
    return [json.loads(line) for line in NOTES.read_text(encoding="utf-8").splitlines()]


def session_of(sets, *flags):
    return Session(add_sets(sets, *flags))


def measured(*flags, folder="s"):
    return json.loads(kbest("report", folder, "--json", *flags).stdout)


def printed(*flags, folder="s"):
    """The terminal's report, with its wrapping undone."""
    return " ".join(kbest("report", folder, *flags).stdout.split())


def counts(rule):
    return rule["right"], rule["wrong"], rule["deferred"], rule["missed"]


def say(session, set_id, who, what, job="review", *, seconds=0.0, why="scripted"):
    """`what` is a candidate's input id, a pane's position from 1, "none", "defer" or "equal"."""
    snapshot = session.snapshot(set_id)
    view = view_of(snapshot, who, job)
    if what in ("none", "defer", "equal"):
        choice = Choice("none" if what == "none" else "defer", "", what == "equal", why, seconds)
    else:
        panes = view.panes[what - 1 :] if isinstance(what, int) else view.panes
        pane = next(p for p in panes if isinstance(what, int) or key_of(snapshot, what) in p.keys)
        choice = Choice("pick", pane.label, False, why, seconds)
    return decide(session, snapshot, view, who, choice, job)


def advise(session, set_id, judge, what):
    """`what` is a candidate's input id, "none", "tie", "flip" or "error"."""
    snapshot = session.snapshot(set_id)
    outcome = {"none": "none", "tie": "tie", "flip": "tie", "error": "error"}.get(what, "pick")
    winner = key_of(snapshot, what) if outcome == "pick" else ""
    about = {"who": judge, "by": "judge", "set": set_id, "compared": snapshot.set.compared}
    order = tuple(candidate.key for candidate in snapshot.set.candidates)
    session.record(Judgement(**about, order=order, outcome=outcome, winner=winner, flipped=what == "flip"))


def key_of(snapshot, input_id):
    return next(candidate.key for candidate in snapshot.set.candidates if candidate.id == input_id)
