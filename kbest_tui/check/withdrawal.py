"""Withdraws a certificate, and its unseen picks, once the decisions that it rests on no longer support it."""

from kbest_tui.model.events import RULE, Certificate, Plan, Undo, UnseenPick
from kbest_tui.model.progress import ShowProgress, no_progress
from kbest_tui.session.certificates import drawn, standing_certificates, still_holds, undrawn
from kbest_tui.session.fold import not_undone
from kbest_tui.session.store import Session

CHUNK = 2_000
"""How many unseen picks are logged or withdrawn at once. Other writers get a turn between chunks."""


def withdraw_lapsed(
    session: Session, set_id: str = "", show_progress: ShowProgress = no_progress
) -> list[Certificate]:
    """Withdraw and return the certificates that no longer hold: any, or those whose sample has this set."""
    lapsed = []
    for plan, certificate in standing_certificates(session.events_of("")):
        if set_id and all(proposal.set != set_id for proposal in drawn(plan, certificate.draws)):
            continue
        if not still_holds(plan, certificate, session.events_of, session.set):
            _withdraw(session, plan, certificate, show_progress)
            lapsed.append(certificate)
    return lapsed


def _withdraw(session: Session, plan: Plan, certificate: Certificate, show_progress: ShowProgress) -> None:
    """Undo the picks before the certificate, so that a withdrawal that is cut short is taken up again."""
    set_ids = [proposal.set for proposal in undrawn(plan, certificate.draws, certificate.tiers)]
    with show_progress("Withdrawing unseen picks") as progress:
        for start in range(0, len(set_ids), CHUNK):
            undos = [
                Undo(who=RULE, by="rule", set=set_id, supersedes=(pick.id,))
                for set_id in set_ids[start : start + CHUNK]
                for pick in not_undone(session.events_of(set_id))
                if isinstance(pick, UnseenPick) and pick.certificate == certificate.id
            ]
            session.record(*undos)
            progress(start, len(set_ids))
    session.record(Undo(who=RULE, by="rule", supersedes=(certificate.id,)))
