"""Which panes a reviewer put out of the running on the way to a decision."""

from kbest_tui.model.blind import label
from kbest_tui.model.events import Decision, ShownPane


def struck_by_answers(decision: Decision) -> list[ShownPane]:
    """Return the panes that an answer struck out. An answer that the pick overrules ends the list."""
    by_label = {label(position): pane for position, pane in enumerate(decision.shown)}
    struck: list[ShownPane] = []
    for answer in decision.answers:
        panes = [by_label[name] for name in answer.struck]
        if any(decision.winner in pane.keys for pane in panes):
            break
        struck += panes
    return struck


def left_standing(decision: Decision) -> list[ShownPane]:
    """Return the panes that were not struck out, by a key or an answer, nor beaten two at a time."""
    struck = {*struck_by_answers(decision), *(decision.shown[position] for position in decision.struck)}
    beaten = {pick.loser for pick in decision.pair_picks}
    return [pane for pane in decision.shown if pane not in struck and beaten.isdisjoint(pane.keys)]
