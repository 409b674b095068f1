"""An upper bound on the wrong proposals that a sample has not drawn, valid at every draw at once.

Each draw takes a set at random, without replacement, from one tier. If that tier has `n` sets left and `v` of
them are wrong, the draw is wrong with chance `v / n`. So each wrong set adds `1 / n` to the number of errors
to be expected, and the sum of those shares is its tier's *exposure*. For any `t` in (0, 1],

    t ** errors_seen * exp((1 - t) * errors_expected)

is the wealth of a bet that cannot gain on average, and so is a weighted mean over several `t`. By Ville's
inequality, the chance that it ever reaches 1 / RISK is at most RISK. The bound is the largest number of wrong
sets that keeps it below that.

There is one bet for the whole sample. So the bound holds for every group of tiers at once, and the next
tier to draw from may be chosen by the results so far. `kbest help settling` gives the argument in full.
"""

from collections.abc import Sequence
from functools import cache
from math import ceil, exp, log

from kbest_tui.stats.statistics import RISK


def bet_for(sets: int, max_error: float) -> float:
    """The value of `t` that gets most of the stake. A larger batch can afford more errors in its sample."""
    allowed = sets * max_error
    return round(0.5 * allowed / (allowed + 15), 2) or 0.01


@cache
def refuted_expectation(errors: int, bet: float) -> float:
    """The lowest expected number of errors that is refuted by seeing only this many.

    Stored certificates are recomputed with it, so these stakes are part of the session format.
    """
    stakes = {bet / 4: 0.1, bet: 0.7, bet + 0.2: 0.15, bet + 0.38: 0.05}
    starts = {t: log(stake * RISK) + errors * log(t) for t, stake in stakes.items()}
    # One term alone reaches 1 at `high`, and none exceeds 1 below it, so nothing overflows.
    low, high = 0.0, min(-start / (1 - t) for t, start in starts.items())
    for _ in range(40):
        middle = (low + high) / 2
        if sum(exp(start + (1 - t) * middle) for t, start in starts.items()) >= 1:
            high = middle
        else:
            low = middle
    return high


class ErrorBound:
    """The draws made from each tier, and what they show about the sets that are left."""

    def __init__(self, sizes: Sequence[int], bet: float) -> None:
        self.bet = bet
        self.left = list(sizes)
        """How many sets of each tier have not been drawn."""
        self.drawn = [0] * len(sizes)
        self.wrong = [0] * len(sizes)
        self.exposure = [0.0] * len(sizes)
        self.expected_from_seen = 0.0
        """What the wrong sets already drawn have added to the expected number of errors, or less."""

    def record(self, tier: int, wrong: bool) -> None:
        """Take in one draw from this tier. Counting a right set as wrong, as a skip may, lowers no bound."""
        self.exposure[tier] += 1 / self.left[tier]
        self.left[tier] -= 1
        self.drawn[tier] += 1
        if wrong:
            self.wrong[tier] += 1
            # An error raises `refuted_expectation` by more than 1, so with this cap it never gains.
            self.expected_from_seen += min(self.exposure[tier], 1)

    def most_wrong(self, tiers: int) -> int:
        """The bound on the wrong sets among those not drawn from this many top tiers."""
        room = refuted_expectation(sum(self.wrong), self.bet) - self.expected_from_seen
        count = 0
        # Wrong sets are hardest to rule out where the exposure is lowest, so they are placed there first.
        for exposure, left in sorted(zip(self.exposure[:tiers], self.left, strict=False)):
            if exposure * left >= room:
                return count + ceil(room / exposure) - 1
            count += left
            room -= exposure * left
        return count

    def supports(self, tiers: int, picks: int, max_error: float) -> bool:
        """Whether at most that share is wrong among any `picks` sets not drawn from this many top tiers."""
        return self.most_wrong(tiers) <= max_error * picks
