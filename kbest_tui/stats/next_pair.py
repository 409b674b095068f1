"""Which authors most need comparing, if the aim is to find the best one."""

from collections import Counter
from collections.abc import Collection, Iterator
from math import log

from kbest_tui.stats.lead import Lead


class NextPairs:
    """Sets the strongest author against the contender that it is least clearly ahead of.

    `authors` may name some that have no vote yet. Those are compared first.
    """

    def __init__(self, lead: Lead, authors: Collection[str]) -> None:
        self._lead = lead
        self._votes: Counter[str] = Counter()
        for pair in lead.meetings.totals:
            self._votes.update({pair.a: pair.votes, pair.b: pair.votes})
        self.authors = {*authors, *lead.ranked}
        untried = sorted(self.authors - set(lead.ranked))
        self.contenders = [*lead.contenders[:1], *untried, *sorted(lead.contenders[1:], key=self._distance)]
        """The strongest, then its rivals, the one that most needs comparing first."""

    def wanted(self) -> Iterator[set[str]]:
        """Yield the authors that the next set should hold, from the first choice to the last resort."""
        strongest, *rivals = self.contenders
        for rival in rivals:
            yield {strongest, rival}
            # If the two never meet, each can be measured through others.
            yield from ({author} for author in sorted((strongest, rival), key=self._votes.__getitem__))

    def among(self, authors: Collection[str]) -> frozenset[str]:
        """Return the two of a set's authors to show."""
        in_order = dict.fromkeys([*self.contenders, *self._lead.ranked])
        return frozenset([author for author in in_order if author in authors][:2])

    def could_matter(self, sets: int) -> bool:
        """Whether so many more sets could put another author first, or make the lead certain."""
        strongest, *rivals = self.contenders
        can_be_overtaken = any(self._lead.meetings.margin(strongest, rival) <= sets for rival in rivals)
        can_be_certain = all(self._lead.could_show(strongest, rival, sets) for rival in rivals)
        return sets > 0 and (can_be_overtaken or can_be_certain)

    def _distance(self, rival: str) -> float:
        """Measure how clearly the strongest leads a rival. The logarithm keeps any from being neglected."""
        gap, variance = self._lead.strengths.gap(self._lead.ranked[0], rival)
        return gap * gap / (2 * variance) + log(1 + self._votes[rival])
