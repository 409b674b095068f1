"""Gives what a race's agents printed, as far as a reviewer may see it."""

from kbest_tui.model.errors import KbestError
from kbest_tui.model.tries import SECONDS, TRY, fault_of
from kbest_tui.report.reveal import reveal
from kbest_tui.review.decide import view_of
from kbest_tui.rules.answers import is_empty
from kbest_tui.session.snapshot import SetSnapshot
from kbest_tui.session.store import Session


def agent_outputs(session: Session, snapshot: SetSnapshot, who: str) -> tuple[list[tuple[str, str]], bool]:
    """A heading and the output for each try that may be seen, and whether any is held back."""
    tries = {candidate.key: candidate for candidate in snapshot.set.candidates if TRY in candidate.meta}
    if not tries:
        raise KbestError(f"set {snapshot.set.id!r} did not come from `kbest run`.")
    decided = snapshot.standing.is_settled
    if decided:
        reveal(session, who, snapshot.set.id)
    outputs = []
    for pane in view_of(snapshot, who).panes:
        for candidate in (tries[key] for key in pane.keys if key in tries):
            facts = [f"Candidate {pane.label}"]
            if decided and SECONDS in candidate.meta:
                facts.append(f"{candidate.meta[SECONDS]:,.0f} s")
            if decided:
                facts.append(candidate.author)
            if candidate.key == snapshot.standing.winner:
                facts.append("the winner")
            if fault := fault_of(candidate):
                facts.append(fault)
            if decided or is_empty(candidate):
                outputs.append((", ".join(facts), candidate.meta.get("output", "")))
    return outputs, len(outputs) < len(tries)
