"""What each way of choosing gets, against the answer key. Every way is held to the same sets."""

from collections import Counter
from collections.abc import Mapping
from typing import NamedTuple

from msgspec import Struct

from kbest_tui.report.strategies import AUTOMATIC, WAYS, choices
from kbest_tui.session.snapshot import SetSnapshot
from kbest_tui.stats.statistics import pass_at, upper_bound

_KS = (1, 2, 3, 4, 5, 10, 20, 50, 100, 200, 500)


class Marks(NamedTuple):
    """One fully labelled set. `results` holds "right", "wrong", "deferred" or "idle" for each way."""

    candidates: int
    right: int
    results: tuple[str, ...]


class Score(Struct, frozen=True):
    """What one way of choosing got on the labelled sets."""

    right: int
    wrong: int
    deferred: int
    missed: int
    idle: int
    """The deferred sets in which this way had nothing to go on."""
    selected_correct: float
    gap: float
    wrong_rate: float | None
    wrong_upper: float | None


class PassAt(Struct, frozen=True):
    """The chance that k candidates, drawn at random, hold a right one."""

    k: int
    sets: int
    """How many sets have k candidates or more."""
    rate: float


def mark(snapshot: SetSnapshot, correct: Mapping[str, bool]) -> Marks:
    """Mark each way's choice in a set whose candidates are all labelled."""
    results = tuple(
        "idle" if key is None else "deferred" if not key else "right" if correct[key] else "wrong"
        for key in choices(snapshot, correct).values()
    )
    return Marks(len(correct), sum(correct.values()), results)


def any_correct(marks: Counter[Marks]) -> int:
    """Count the sets that hold a right candidate."""
    return sum(sets for one, sets in marks.items() if one.right)


def score(marks: Counter[Marks], way: str) -> Score:
    """Sum up what one way of choosing got."""
    place = [*WAYS, AUTOMATIC].index(way)
    results: Counter[str] = Counter()
    for one, sets in marks.items():
        results[one.results[place]] += sets
    right, wrong = results["right"], results["wrong"]
    picks, missed = right + wrong, any_correct(marks) - right
    return Score(
        right=right,
        wrong=wrong,
        deferred=marks.total() - picks,
        missed=missed,
        idle=results["idle"],
        selected_correct=right / marks.total(),
        gap=missed / marks.total(),
        wrong_rate=wrong / picks if picks else None,
        wrong_upper=upper_bound(wrong, picks) if picks else None,
    )


def pass_at_k(marks: Counter[Marks]) -> list[PassAt]:
    """Return pass@k for some round values of k, and for the size of the largest set."""
    most = max(one.candidates for one in marks)
    rows = []
    for k in (*(k for k in _KS if k < most), most):
        enough = [(one, sets) for one, sets in marks.items() if one.candidates >= k]
        total = sum(sets for _, sets in enough)
        passes = sum(sets * pass_at(k, one.candidates, one.right) for one, sets in enough)
        rows.append(PassAt(k, total, passes / total))
    return rows
