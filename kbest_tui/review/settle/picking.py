"""Logs a certificate, and the unseen picks that it covers."""

from collections.abc import Sequence

from msgspec.structs import replace

from kbest_tui.check.withdrawal import CHUNK
from kbest_tui.model.blind import shown_pane
from kbest_tui.model.events import RULE, Certificate, Plan, UnseenPick, undone
from kbest_tui.model.progress import ShowProgress
from kbest_tui.model.verdicts import overall
from kbest_tui.review.settle.batch import Batch
from kbest_tui.review.settle.wording import certificate_terms
from kbest_tui.session.certificates import Proposal, standing_certificates, undrawn
from kbest_tui.session.snapshot import SetSnapshot
from kbest_tui.session.store import Session


def certify(session: Session, batch: Batch, show_progress: ShowProgress) -> Certificate | None:
    """Certify a batch that is ready, and pick its sets.

    Returns None if someone else has certified it, or if so many sets turn out to have changed that the batch
    is no longer ready.
    """
    proposals = list(undrawn(batch.plan, batch.draws, batch.sampler.tiers))
    picks = _draft_picks(session, proposals, batch.max_error, show_progress)
    batch.close({proposal.set for proposal in proposals} - {pick.set for pick in picks})
    if not batch.is_ready:
        return None
    with session.lock():
        session.refresh()
        if any(plan.id == batch.plan.id for plan, _ in standing_certificates(session.events_of(""))):
            return None
        [certificate] = session.record(batch.certificate())
    left_out = set(certificate.left_out)
    _log_picks(session, certificate, [pick for pick in picks if pick.set not in left_out], show_progress)
    return certificate


def finish_picking(
    session: Session, plan: Plan, certificate: Certificate, show_progress: ShowProgress
) -> None:
    """Log the picks that a certificate lacks, if its process was stopped before the last."""
    left_out = set(certificate.left_out)
    proposals = [p for p in undrawn(plan, certificate.draws, certificate.tiers) if p.set not in left_out]
    last_events = session.events_of(proposals[-1].set)
    if not any(isinstance(e, UnseenPick) and e.certificate == certificate.id for e in last_events):
        picks = _draft_picks(session, proposals, certificate.max_error, show_progress)
        _log_picks(session, certificate, picks, show_progress)


def _draft_picks(
    session: Session, proposals: Sequence[Proposal], max_error: float, show_progress: ShowProgress
) -> list[UnseenPick]:
    """A pick, with no certificate yet, for each proposal whose set is still as it was planned."""
    picks = []
    snapshots = session.snapshots(proposal.set for proposal in proposals)
    with show_progress("Reading the sets to settle") as progress:
        for done, (proposal, snapshot) in enumerate(zip(proposals, snapshots, strict=True)):
            if _can_be_picked(snapshot, proposal):
                picks.append(_pick(snapshot, proposal, max_error))
            progress(done, len(proposals))
    return picks


def _can_be_picked(snapshot: SetSnapshot, proposal: Proposal) -> bool:
    standing = snapshot.standing
    unsettled = not standing.is_settled and standing.by != "person"
    unchanged = len(snapshot.set.candidates) == proposal.size
    return unsettled and unchanged and overall(snapshot.verdicts[proposal.key]) != "fail"


def _pick(snapshot: SetSnapshot, proposal: Proposal, max_error: float) -> UnseenPick:
    return UnseenPick(
        who=RULE,
        by="rule",
        set=proposal.set,
        outcome="pick",
        winner=proposal.key,
        compared=snapshot.set.compared,
        supersedes=tuple(decision.id for decision in snapshot.standing.live if decision.by == "rule"),
        declared=snapshot.declared or None,
        shown=tuple(shown_pane((key,), verdicts) for key, verdicts in snapshot.verdicts.items()),
        certificate="",
        max_error=max_error,
    )


def _log_picks(
    session: Session, certificate: Certificate, picks: Sequence[UnseenPick], show_progress: ShowProgress
) -> None:
    terms = {
        "certificate": certificate.id,
        "rationale": f"the best supported answer; one of {certificate_terms(certificate)}",
        "sample": len(certificate.draws),
        "errors": certificate.accepted.count(""),
    }
    with show_progress("Picking unseen") as progress:
        for start in range(0, len(picks), CHUNK):
            with session.lock():
                session.refresh()
                if certificate.id in undone(session.events_of("")):
                    return
                session.record(*(replace(p, **terms) for p in picks[start : start + CHUNK]))
            progress(start, len(picks))
