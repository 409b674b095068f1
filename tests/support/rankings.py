"""Simulated voters, for testing and measuring how soon and how truly a leader is named."""

from collections import Counter
from math import exp

from kbest_tui.stats.lead import Lead
from kbest_tui.stats.next_pair import NextPairs
from kbest_tui.stats.votes import Meetings, Vote


def picks(random, strengths, shown, count=1):
    """Picks among the shown authors, each of which wins with the chance that its strength gives it."""
    votes = [Vote(tuple(shown), frozenset([winner])) for winner in shown]
    return random.choices(votes, [exp(strengths[name]) for name in shown], k=count)


def first_leader(random, strengths, sets, *, raters=1, every=1, growth=0):
    """Reads the ranking as whole sets come in, and gives the first leader named and the sets that it took.

    `raters` all copy one vote. It is read after `every` sets, or once they have grown by a share, `growth`.
    """
    voted = Counter()
    while (count := voted.total()) < sets:
        voted.update(
            (vote,) * raters
            for vote in picks(random, strengths, sorted(strengths), max(every, int(count * growth)))
        )
        if leader := Lead(Meetings(voted)).leader:
            return leader, voted.total()
    return None, sets


def leader_by_chosen_pairs(random, strengths, sets, *, every=1, growth=0):
    """The same, when each set shows the pair that `--until-ranked` would choose."""
    voted = Counter()
    while (count := voted.total()) < sets:
        pairs = NextPairs(Lead(Meetings(voted)), strengths)
        if len(pairs.contenders) == 1:
            return pairs.contenders[0], count
        shown = sorted(pairs.among(strengths))
        voted.update((vote,) for vote in picks(random, strengths, shown, max(every, int(count * growth))))
    return None, sets
