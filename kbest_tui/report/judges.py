"""How far each model judge can be relied on."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from msgspec import Struct

from kbest_tui.report.opinions import NONE, answers, opinion
from kbest_tui.session.snapshot import SetSnapshot
from kbest_tui.stats.statistics import Rate, rate

CROWD = 10
"""With fewer undecided sets than this, a judge's record against the key could tell what it advised."""


class Advice(NamedTuple):
    """One judge on one set. An agreement is None where either side has no opinion."""

    judge: str
    decided: bool
    error: bool
    flipped: bool
    with_people: bool | None
    with_key: bool | None


class Record(Struct, frozen=True):
    sets: int
    errors: Rate
    flips: Rate
    with_people: Rate
    with_key: Rate
    withheld: int
    """Undecided sets that are left out of `with_key`."""


def advice(snapshot: SetSnapshot, correct: Mapping[str, bool] | None) -> Iterator[Advice]:
    latest = snapshot.advice(snapshot.set.compared)
    if not latest:
        return
    by_key, decision = answers(snapshot.set), snapshot.standing.decision
    people = opinion(decision, by_key) if decision and decision.by == "person" else None
    for judge, judgement in latest.items():
        said = opinion(judgement, by_key)
        with_key = None
        if said and correct:
            with_key = not any(correct.values()) if said == NONE else correct[judgement.winner]
        with_people = said == people if said and people else None
        error = judgement.outcome == "error"
        yield Advice(judge, snapshot.standing.is_settled, error, judgement.flipped, with_people, with_key)


def records(seen: Counter[Advice]) -> dict[str, Record]:
    by_judge: defaultdict[str, list[tuple[Advice, int]]] = defaultdict(list)
    for one, sets in seen.items():
        by_judge[one.judge].append((one, sets))
    return {judge: _record(by_judge[judge]) for judge in sorted(by_judge)}


def _record(given: list[tuple[Advice, int]]) -> Record:
    undecided = sum(sets for one, sets in given if not one.decided and one.with_key is not None)
    withheld = undecided if undecided < CROWD else 0
    return Record(
        sets=sum(sets for _, sets in given),
        errors=_share([(one.error, sets) for one, sets in given]),
        flips=_share([(one.flipped, sets) for one, sets in given if not one.error]),
        with_people=_share([(one.with_people, sets) for one, sets in given]),
        with_key=_share([(one.with_key, sets) for one, sets in given if one.decided or not withheld]),
        withheld=withheld,
    )


def _share(facts: list[tuple[bool | None, int]]) -> Rate:
    return rate(sum(n for fact, n in facts if fact), sum(n for fact, n in facts if fact is not None))
