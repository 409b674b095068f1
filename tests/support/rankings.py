"""Simulated voters, for testing and measuring how soon and how truly a leader is named."""

from collections import Counter
from math import exp

from kbest_tui.stats.lead import Lead
from kbest_tui.stats.next_pair import NextPairs
from kbest_tui.stats.votes import Meetings, Vote


def pick(random, strengths, shown):
    """A pick among the shown authors, each with the chance that its strength gives it."""
    [winner] = random.choices(shown, [exp(strengths[name]) for name in shown])
    return Vote(tuple(shown), frozenset([winner]))


def first_leader(random, strengths, sets, *, raters=1, shown=None, every=1):
    """Reads the ranking as the sets come in, and gives the first leader named and the sets that it took.

    `raters` all copy one vote. `shown` is how many authors a set holds, if not all of them.
    """
    voted = Counter()
    for count in range(1, sets + 1):
        authors = sorted(random.sample(sorted(strengths), shown or len(strengths)))
        voted[(pick(random, strengths, authors),) * raters] += 1
        if count % every == 0 and (leader := Lead(Meetings(voted)).leader):
            return leader, count
    return None, sets


def leader_by_chosen_pairs(random, strengths, sets, *, every=1):
    """The same, when each set shows the pair that `--until-ranked` would choose."""
    voted = Counter()
    for count in range(0, sets, every):
        pairs = NextPairs(Lead(Meetings(voted)), strengths)
        if len(pairs.contenders) == 1:
            return pairs.contenders[0], count
        shown = sorted(pairs.among(strengths))
        voted.update((pick(random, strengths, shown),) for _ in range(every))
    return None, sets
