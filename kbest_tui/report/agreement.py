"""Whether people agree: with each other, and in an audit with the rule."""

from collections import Counter
from collections.abc import Iterator

from msgspec import Struct

from kbest_tui.model.events import EQUAL, Audit, Decision
from kbest_tui.report.opinions import answers, by_people, opinion
from kbest_tui.session.snapshot import SetSnapshot
from kbest_tui.stats.statistics import alpha, upper_bound


class Agreement(Struct, frozen=True):
    """How far people agree on the sets that several of them decided."""

    sets: int
    """Those on which two or more people gave an opinion of their own."""
    unanimous: int
    alpha: float | None


class Audited(Struct, frozen=True):
    """What audits found of the rule's picks."""

    sets: int
    clean: int
    wrong: int
    deferred: int
    stale: int
    """Audits of picks that the rule no longer makes. They are not among `sets`."""
    wrong_rate: float | None
    wrong_upper: float | None
    """Counts the deferred as wrong, since nobody has vouched for them."""


def opinions(snapshot: SetSnapshot) -> Iterator[tuple[str, ...]]:
    """Yield people's independent opinions of a set, if at least two gave one."""
    made = by_people(snapshot)
    if len(made) < 2:
        return
    # Whoever revises a resolution or an audit has seen more than the candidates.
    informed = {d.id for d in snapshot.decisions if type(d) is not Decision}
    own = {d.who: d for d in made if d.id not in informed and informed.isdisjoint(d.supersedes)}
    by_key = answers(snapshot.set)
    given = sorted(value for decision in own.values() if (value := opinion(decision, by_key)))
    if len(given) > 1:
        yield tuple(given)


def agreement(units: Counter[tuple[str, ...]]) -> Agreement | None:
    unanimous = sum(sets for values, sets in units.items() if len(set(values)) == 1)
    return Agreement(units.total(), unanimous, alpha(units)) if units else None


def audit_findings(snapshot: SetSnapshot) -> Iterator[str]:
    """Yield what the audits of a set found. It is clean only if all its auditors find it so."""
    latest = {d.who: d for d in snapshot.decisions if isinstance(d, Audit)}
    if not latest:
        return
    pick = snapshot.ruling.winner if snapshot.ruling else ""
    audits = [
        audit
        for audit in latest.values()
        if pick and audit.compared == snapshot.set.compared and _audited_pick(snapshot, audit) == pick
    ]
    if not audits:
        yield "stale"
        return
    by_key = answers(snapshot.set)
    doubts = {opinion(audit, by_key) for audit in audits} - {by_key[pick]}
    yield "wrong" if doubts - {None, EQUAL} else "deferred" if doubts else "clean"


def audited(findings: Counter[str]) -> Audited | None:
    if not findings:
        return None
    clean, wrong, deferred, stale = (findings[name] for name in ("clean", "wrong", "deferred", "stale"))
    sets = clean + wrong + deferred
    rates = (wrong / sets, upper_bound(wrong + deferred, sets)) if sets else (None, None)
    return Audited(sets, clean, wrong, deferred, stale, *rates)


def _audited_pick(snapshot: SetSnapshot, audit: Audit) -> str:
    return next((e.winner for e in snapshot.events if isinstance(e, Decision) and e.id == audit.audited), "")
