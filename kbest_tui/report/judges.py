"""How far each model judge can be relied on, measured on every set that it was asked."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from itertools import combinations
from typing import NamedTuple

from msgspec import Struct

from kbest_tui.model.events import EQUAL, Judgement
from kbest_tui.report.opinions import NONE, answers, opinion
from kbest_tui.review.votes import own_decisions
from kbest_tui.session.snapshot import SetSnapshot
from kbest_tui.stats.statistics import Rate, chance_agreement, interval, rate

FEWEST_UNDECIDED = 10
"""With fewer undecided sets than this, a judge's record against the key could tell what it advised."""

_FLIP, _ERROR = "flip", "error"


class Advice(NamedTuple):
    """What one judge and each person said of one set, by answer."""

    judge: str
    said: str
    people: tuple[str, ...]
    decided: bool
    with_key: bool | None
    """Whether the key bears the judge out. None if the set has no key."""


class WithPeople(Rate, frozen=True):
    """The share of people's single votes that a judge matches, and Cohen's kappa, each with its interval."""

    low: float | None = None
    high: float | None = None
    kappa: float | None = None
    kappa_low: float | None = None
    kappa_high: float | None = None


class JudgeRecord(Struct, frozen=True):
    """One judge's measures. A flip or an error agrees with nobody."""

    sets: int
    errors: Rate
    flips: Rate
    with_people: WithPeople
    between_people: Rate
    """How often two people's votes agree, on the same sets."""
    with_key: Rate
    withheld: int
    """Undecided sets that are left out of `with_key`."""


def advice(snapshot: SetSnapshot, correct: Mapping[str, bool] | None) -> Iterator[Advice]:
    """Yield each judge's latest advice on a set."""
    compared = snapshot.set.compared
    if not (latest := snapshot.advice(compared)):
        return
    by_key = answers(snapshot)
    decisions = (decision for decision in own_decisions(snapshot) if decision.compared == compared)
    last_votes = {decision.who: vote for decision in decisions if (vote := opinion(decision, by_key))}
    people = tuple(sorted(last_votes.values()))
    for judge, judgement in latest.items():
        said, with_key = _said(judgement, by_key), None
        if correct:
            with_key = not any(correct.values()) if said == NONE else correct.get(judgement.winner, False)
        yield Advice(judge, said, people, snapshot.standing.is_settled, with_key)


def judge_records(seen: Counter[Advice]) -> dict[str, JudgeRecord]:
    """Sum up each judge's advice."""
    by_judge: defaultdict[str, Counter[Advice]] = defaultdict(Counter)
    for one, sets in seen.items():
        by_judge[one.judge][one] = sets
    return {judge: _record(by_judge[judge]) for judge in sorted(by_judge)}


def _said(judgement: Judgement, by_key: dict[str, str]) -> str:
    if judgement.outcome == "tie":
        return _FLIP if judgement.flipped else EQUAL
    return opinion(judgement, by_key) or _ERROR


def _record(given: Counter[Advice]) -> JudgeRecord:
    counted = given.items()
    undecided = sum(sets for one, sets in counted if not one.decided and one.with_key is not None)
    withheld = undecided if undecided < FEWEST_UNDECIDED else 0
    two_people = [(a == b, sets) for one, sets in counted for a, b in combinations(one.people, 2)]
    return JudgeRecord(
        sets=given.total(),
        errors=_share([(one.said == _ERROR, sets) for one, sets in counted]),
        flips=_share([(one.said == _FLIP, sets) for one, sets in counted if one.said != _ERROR]),
        with_people=_with_people(given),
        between_people=_share(two_people),
        with_key=_share([(one.with_key, sets) for one, sets in counted if one.decided or not withheld]),
        withheld=withheld,
    )


def _with_people(given: Counter[Advice]) -> WithPeople:
    pairs: Counter[tuple[str, str]] = Counter()
    for one, sets in given.items():
        for vote in one.people:
            pairs[one.said, vote] += sets
    if not pairs:
        return WithPeople(0, 0, None)
    agreed = sum(times for (said, vote), times in pairs.items() if said == vote)
    share, chance = agreed / pairs.total(), chance_agreement(pairs)
    trials = sum(sets for one, sets in given.items() if one.people)  # Votes on one set are one trial.
    low, high = interval(share * trials, trials)
    kappas = (
        [max((value - chance) / (1 - chance), -1.0) for value in (share, low, high)] if chance < 1 else []
    )
    return WithPeople(agreed, pairs.total(), share, low, high, *kappas)


def _share(facts: Sequence[tuple[bool | None, int]]) -> Rate:
    return rate(sum(n for fact, n in facts if fact), sum(n for fact, n in facts if fact is not None))
