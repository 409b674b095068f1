"""How people review: how long they take, and whether position or length sways them."""

from collections import Counter
from collections.abc import Iterator
from statistics import median
from typing import NamedTuple

from msgspec import Struct

from kbest_tui.model.candidates import Content
from kbest_tui.report.opinions import by_people
from kbest_tui.session.snapshot import SetSnapshot
from kbest_tui.stats.statistics import RISK, at_most
from kbest_tui.text.fields import spell
from kbest_tui.text.patch import canonical

PLACES = 9
"""Positions after these are counted together."""
LENGTHS = ("longest", "in between", "shortest")


class Exposure(NamedTuple):
    """One pick, as seen from one trait: how many of the panes had it, and whether the winner did."""

    trait: str
    having: int
    panes: int
    picked: bool


class Bias(Struct, frozen=True):
    """How often panes with one trait were picked, against chance."""

    picks: int
    offered: int
    """The picks in which some pane had this trait."""
    by_chance: float
    """The picks it would get from someone who chose among the same panes at random."""
    above_chance: bool


class Time(Struct, frozen=True):
    """How long people took over their decisions."""

    decisions: int
    timed: int
    seconds: float
    median_seconds: float | None


def exposures(snapshot: SetSnapshot) -> Iterator[Exposure]:
    """Yield, for each pick by a person, the positions and lengths among the panes that they saw."""
    for decision in by_people(snapshot):
        seen = decision.seen
        won = [decision.winner in pane.keys for pane in seen]
        if len(won) < 2 or not any(won):
            continue
        rows = [[_place(position) for position in range(len(won))]]
        sizes = [_length(snapshot.set.candidate(pane.keys[0])) for pane in seen]
        ends = {max(sizes): "longest", min(sizes): "shortest"}
        if len(ends) == 2:
            rows.append([ends.get(size, "in between") for size in sizes])
        for traits in rows:
            winner = traits[won.index(True)]
            yield from (Exposure(trait, n, len(won), trait == winner) for trait, n in Counter(traits).items())


def by_position(seen: Counter[Exposure]) -> dict[str, Bias]:
    """Return how often each position was picked, against chance."""
    return _biases(seen, [_place(position) for position in range(PLACES + 1)])


def by_length(seen: Counter[Exposure]) -> dict[str, Bias]:
    """Return how often the longest, the shortest and the others were picked, against chance."""
    return _biases(seen, list(LENGTHS))


def review_time(seconds: Counter[float]) -> Time:
    """Sum up the decisions' times. One typed ahead or made with no screen has none."""
    timed = [took for took in seconds.elements() if took > 0]
    return Time(seconds.total(), len(timed), round(sum(timed), 1), round(median(timed), 2) if timed else None)


def _place(position: int) -> str:
    return str(position + 1) if position < PLACES else f"{PLACES + 1}+"


def _length(content: Content) -> int:
    if content.patch:
        return len(canonical(content.patch))
    return len(spell(content.original if content.fields is None else content.fields).strip())


def _biases(seen: Counter[Exposure], traits: list[str]) -> dict[str, Bias]:
    rows = {trait: [(o, n) for o, n in seen.items() if o.trait == trait] for trait in traits}
    rows = {trait: row for trait, row in rows.items() if row}
    # The risk is shared among the rows, or one of many would stand out by luck.
    return {trait: _bias(row, RISK / len(rows)) for trait, row in rows.items()}


def _bias(row: list[tuple[Exposure, int]], risk: float) -> Bias:
    offered = sum(n for _, n in row)
    picks = sum(n for exposure, n in row if exposure.picked)
    expected = sum(n * exposure.having / exposure.panes for exposure, n in row)
    # Where the chances differ from pick to pick, a binomial at their mean errs on the safe side.
    luck = 1 - at_most(picks - 1, offered, expected / offered)
    return Bias(picks, offered, round(expected, 3), luck < risk)
