"""Makes a batch of unsettled sets: a proposal for each, tiers of support, and one random order."""

from collections.abc import Hashable, Mapping, Sequence

from kbest_tui.blind.order import shuffled_panes
from kbest_tui.model.encoding import encodable
from kbest_tui.model.events import RULE, AnyEvent, Plan, Tier
from kbest_tui.model.progress import Progress
from kbest_tui.rules.support import Evidence, Support, into_tiers, most_supported
from kbest_tui.session.certificates import SAMPLE, standing_certificates
from kbest_tui.session.index.queries import Selection
from kbest_tui.session.snapshot import SetSnapshot
from kbest_tui.session.store import Session
from kbest_tui.stats.error_bound import bet_for
from kbest_tui.stats.random_order import random_order
from kbest_tui.stats.sampler import Sampler


def open_plans(events: Sequence[AnyEvent]) -> list[Plan]:
    """The plans that have no certificate, oldest first, among a session's own events.

    Two clones may each have planned the same sets. Only the first of those plans counts.
    """
    certified = {plan.id: certificate for plan, certificate in standing_certificates(events)}
    plans: list[Plan] = []
    earlier: list[tuple[set[str], float]] = []
    for plan in (event for event in events if isinstance(event, Plan)):
        members = _members(plan)
        taken = (ids for ids, reopens_above in earlier if plan.max_error <= reopens_above)
        if plan.id not in certified and all(map(members.isdisjoint, taken)):
            plans.append(plan)
        earlier.append((members, certified[plan.id].max_error if plan.id in certified else 1.0))
    return plans


def planned_ids(events: Sequence[AnyEvent], max_error: float) -> set[str]:
    """The sets that a new plan with this limit may not take, since each set gets one try.

    What a certificate left over gets another only at a looser limit.
    """
    done = {
        plan.id for plan, certificate in standing_certificates(events) if certificate.max_error < max_error
    }
    return set().union(*(_members(e) for e in events if isinstance(e, Plan) and e.id not in done))


def _members(plan: Plan) -> set[str]:
    return {set_id for tier in plan.tiers for set_id in tier.sets}


def draft_plan(session: Session, sets: Selection, who: str, max_error: float, progress: Progress) -> Plan:
    """A plan, not yet logged, for those of these sets that have a proposal."""
    supports: dict[str, Support] = {}
    sizes: dict[str, int] = {}
    total = sets.count()
    for done, snapshot in enumerate(session.snapshots(sets)):
        if _may_be_proposed(snapshot) and (support := _support(snapshot, who)):
            set_id = encodable(snapshot.set.id)
            supports[set_id], sizes[set_id] = support, len(snapshot.set.candidates)
        progress(done, total)
    tiers = []
    for members in into_tiers(supports, max_error):
        order = random_order(members, session.settings.seed, SAMPLE)
        proposals = tuple(supports[set_id].keys[0] for set_id in order)
        tiers.append(Tier(tuple(order), proposals, tuple(sizes[set_id] for set_id in order)))
    bet = bet_for(len(supports), max_error)
    return Plan(who=RULE, by="rule", max_error=max_error, bet=bet, tiers=tuple(tiers))


def can_gain(sets: int, max_error: float) -> bool:
    """Whether a sample with no error in it would settle a fifth or more of so many sets."""
    if not sets:
        return False
    sampler = Sampler([sets], max_error, bet_for(sets, max_error))
    while not sampler.is_done:
        sampler.record(0, wrong=False)
    return sampler.left >= sets / 5


def _may_be_proposed(snapshot: SetSnapshot) -> bool:
    """Whether no person has decided the set, even on fewer candidates, and its hard checks have all run."""
    if any(decision.by == "person" for decision in snapshot.decisions):
        return False
    return all(check.oracle.advisory for check in (*snapshot.missing, *snapshot.errored))


def _support(snapshot: SetSnapshot, who: str) -> Support | None:
    """The set's support, with the key of the proposal first."""
    candidate_set = snapshot.set
    advice = snapshot.advice(candidate_set.compared).values() if snapshot.events else ()
    picks = [judgement.winner for judgement in advice if judgement.outcome in ("pick", "none")]
    evidence = Evidence(
        candidate_set.candidates, snapshot.verdicts, _groups(snapshot), picks, snapshot.declared
    )
    support = most_supported(evidence)
    if support and len({snapshot.answers[key] for key in support.keys}) > 1:
        return support._replace(keys=_in_pane_order(support.keys, snapshot, who))
    return support


def _groups(snapshot: SetSnapshot) -> Mapping[str, Hashable]:
    """For each candidate, its behaviour where it has been probed, or else its answer."""
    behaviours = [table.behaviours() for table in snapshot.tables]
    if not any(behaviours):
        return snapshot.answers
    by_key = {key: tuple(table.get(key) for table in behaviours) for key in snapshot.answers}
    return {key: behaviour if any(behaviour) else snapshot.answers[key] for key, behaviour in by_key.items()}


def _in_pane_order(keys: Sequence[str], snapshot: SetSnapshot, who: str) -> tuple[str, ...]:
    """Different programs that behave alike, in the order in which this reviewer meets them.

    Only a pick of the proposed program itself counts for it, since probes can miss a fault. A reviewer who
    finds several right tends to take the first.
    """
    panes = shuffled_panes(snapshot.set, snapshot.verdicts, snapshot.settings.seed, who)
    return tuple(key for pane in panes for key in pane if key in keys)
