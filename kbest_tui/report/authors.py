"""Which author is best: strengths, each pair's results, and whether the lead is certain."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from statistics import median

from msgspec import Struct

from kbest_tui.stats.lead import Lead
from kbest_tui.stats.statistics import interval
from kbest_tui.stats.votes import Meetings, Pair, VotedSets


class Author(Struct, frozen=True):
    """One author's strength, and its results in the votes that it appeared in."""

    author: str
    strength: float
    strength_low: float
    strength_high: float
    wins: int
    ties: int
    losses: int
    appearances: int
    rate: float
    """Wins over appearances. `low` and `high` bound it."""
    low: float
    high: float
    seconds: float | None = None
    """The median time of its tries, if it worked in races."""


class Authors(Struct, frozen=True):
    """The ranking of all authors that have a vote."""

    ranking: list[Author]
    pairs: list[Pair]
    """Each pair that has met, with the stronger as `a`."""
    leader: str | None
    """The best author, if that is certain."""
    too_close_to_call: bool
    contenders: list[str]
    """The authors that may be the best."""
    unranked: list[str]
    """The authors that have rivals in some set, but no vote yet. Any of them may be the best."""
    groups: list[list[str]]
    """Authors who have met, directly or through others. Strengths compare only within a group."""
    votes: int
    sets: int
    by: dict[str, int]
    """How many of the votes each kind of voter cast, where that is known."""
    uneven_sets: int = 0
    """In how many sets one author has more candidates than another."""


def rank_authors(
    voted: VotedSets, by: Counter[str], tries: Iterable[tuple[str, float]] = (), entrants: Iterable[str] = ()
) -> Authors:
    """Rank the authors by these votes.

    `tries` has the author and the seconds of each try of a race. `entrants` may name authors with no vote.
    """
    lead = Lead(Meetings(voted))
    unranked = sorted(set(entrants).difference(lead.ranked))
    leader = None if unranked else lead.leader
    place = {author: place for place, author in enumerate(lead.ranked)}
    pairs = [pair if place[pair.a] < place[pair.b] else pair.swapped() for pair in lead.meetings.totals]
    groups = [sorted(group, key=place.__getitem__) for group in lead.groups]
    results = _results(voted)
    for author, seconds in tries:
        results[author].seconds.append(seconds)
    return Authors(
        ranking=[_author(name, results[name], lead) for name in lead.ranked],
        pairs=sorted(pairs, key=lambda pair: (place[pair.a], place[pair.b])),
        leader=leader,
        too_close_to_call=leader is None,
        contenders=[*lead.contenders, *unranked],
        unranked=unranked,
        groups=sorted(groups, key=lambda group: place[group[0]]),
        votes=sum(len(votes) * sets for votes, sets in voted.items()),
        sets=voted.total(),
        by=dict(by),
    )


class _Results(Struct):
    """One author's votes, how many sets they were on, and the times of its tries."""

    wins: int = 0
    ties: int = 0
    losses: int = 0
    sets: int = 0
    seconds: list[float] = []


def _results(voted: VotedSets) -> defaultdict[str, _Results]:
    results = defaultdict[str, _Results](_Results)
    for votes, sets in voted.items():
        for author in {author for vote in votes for author in vote.authors}:
            results[author].sets += sets
        for vote in votes:
            for author in vote.authors:
                if vote.is_tie:
                    results[author].ties += sets
                elif author in vote.best:
                    results[author].wins += sets
                else:
                    results[author].losses += sets
    return results


def _author(name: str, results: _Results, lead: Lead) -> Author:
    counts = results.wins, results.ties, results.losses
    rate = results.wins / sum(counts)
    strength = lead.strengths.of(name), *lead.strengths.interval(name)
    bounds = interval(rate * results.sets, results.sets)
    seconds = median(results.seconds) if results.seconds else None
    return Author(name, *strength, *counts, sum(counts), rate, *bounds, seconds)
