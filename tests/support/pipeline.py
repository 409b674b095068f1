"""Stand-ins for a model and a reviewer, for tests of the library."""

from pathlib import Path

from kbest_tui import candidate_index
from kbest_tui.review.decide import Choice, decide, view_of
from kbest_tui.session.store import Session
from tests.support.cli import exported, kbest


def nth(outputs):
    """This call's output. One that is an exception is raised."""
    output = outputs[candidate_index()]
    if isinstance(output, BaseException):
        raise output
    return output


def person(set_id, outcome, content=None, *, who="ann", folder="s", equal=False):
    with Session(Path(folder)) as session:
        snapshot = session.snapshot(set_id)
        view = view_of(snapshot, who)
        label = next((pane.label for pane in view.panes if pane.content.original == content), "")
        decide(session, snapshot, view, who, Choice(outcome, label, equal, rationale="read it"), "review")


def steady(folder="s"):
    """The export, once `check` has been seen to change nothing and `verify` to find nothing."""
    before = exported(folder)
    kbest("check", folder)
    kbest("verify", folder)
    assert exported(folder) == before
    return before
