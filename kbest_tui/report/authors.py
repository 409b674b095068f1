"""Which author won. A set that is still to be decided adds nothing, not even a name."""

from collections import Counter
from collections.abc import Iterator

from msgspec import Struct

from kbest_tui.report.opinions import answers
from kbest_tui.session.snapshot import SetSnapshot
from kbest_tui.stats.statistics import interval

Appearance = tuple[str, bool]
"""An author in one set, and whether any of its candidates gave the winning answer."""


class Author(Struct, frozen=True):
    author: str
    wins: int
    appearances: int
    rate: float
    low: float
    high: float


class Authors(Struct, frozen=True):
    ranking: list[Author]
    leader: str | None
    """Only if its interval lies above every other."""
    too_close_to_call: list[str]


def appearances(snapshot: SetSnapshot) -> Iterator[Appearance]:
    if snapshot.standing.state not in ("picked", "none"):
        return
    by_key = answers(snapshot.set)
    winning = by_key.get(snapshot.standing.winner or "")
    winners = {c.author for c in snapshot.set.candidates if by_key[c.key] == winning}
    yield from (
        (author, author in winners) for author in {c.author for c in snapshot.set.candidates} if author
    )


def authors(seen: Counter[Appearance]) -> Authors:
    ranking = []
    for name in {name for name, _ in seen}:
        wins, sets = seen[name, True], seen[name, True] + seen[name, False]
        ranking.append(Author(name, wins, sets, wins / sets, *interval(wins, sets)))
    ranking.sort(key=lambda one: (-one.rate, -one.wins, one.author))
    close = [one.author for one in ranking if one.high >= ranking[0].low]
    leader = close[0] if len(close) == 1 < len(ranking) else None
    return Authors(ranking, leader, close if len(close) > 1 else [])
