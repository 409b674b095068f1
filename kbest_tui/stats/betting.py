"""Tests that stay valid however often their result is read (Waudby-Smith and Ramdas, arXiv 2010.09686).

A test starts with a wealth of 1 and bets against a hypothesis on each observation. If the hypothesis is true,
no bet gains on average, so by Ville's inequality the chance that the wealth ever reaches 1 / risk is at most
`risk`. The wealth is spread evenly over several sizes of bet, since the best size is not known beforehand.
"""

from collections.abc import Iterable
from math import exp, inf, log, log1p

from kbest_tui.stats.statistics import RISK

_STAKES = (0.03, 0.06, 0.12, 0.2, 0.3, 0.45, 0.6, 0.8)
"""The share of its wealth that each bet loses on an observation of 0."""


class BettingTest:
    """Tests the hypothesis that observations in [0, 1] have a mean of at most `null_mean`.

    To show that a mean is lower instead, observe `1 - x` against `1 - null_mean`. With a `population`, the
    observations are drawn without replacement from that many values, and the hypothesis is about their mean.
    """

    def __init__(self, null_mean: float, risk: float = RISK, population: int | None = None) -> None:
        if not (0 < null_mean < 1 and 0 < risk < 1):
            raise ValueError("the null mean and the risk must lie between 0 and 1")
        self.count = 0
        self.total = 0.0
        self.rejected = False
        """Whether the wealth has ever reached 1 / risk. Once true, it stays true."""
        self._null_mean = null_mean
        self._risk = risk
        self._population = population
        self._wealths = [1.0] * len(_STAKES)

    @property
    def wealth(self) -> float:
        """The present evidence against the hypothesis, as an e-value."""
        return sum(self._wealths) / len(self._wealths)

    def observe(self, value: float) -> bool:
        """Bet on one more observation, and say whether the hypothesis is rejected."""
        if not 0 <= value <= 1:
            raise ValueError(f"an observation must lie in [0, 1], and {value} does not")
        if self.count == self._population:
            raise ValueError("the whole population has been drawn")
        expected = self._expected()
        self.count += 1
        self.total += value
        if self._population and self._expected_total() < -1e-9:
            self._wealths = [inf] * len(_STAKES)  # The values so far already exceed what it allows.
        elif expected > 0:
            gain = value / expected - 1
            self._wealths = [w * (1 + stake * gain) for w, stake in zip(self._wealths, _STAKES, strict=True)]
        self.rejected = self.rejected or self.wealth * self._risk >= 1
        return self.rejected

    def _expected(self) -> float:
        """The highest mean that the hypothesis allows the next observation."""
        if self._population is None:
            return self._null_mean
        return min(self._expected_total() / (self._population - self.count), 1.0)

    def _expected_total(self) -> float:
        """The highest sum that the hypothesis allows the values not yet drawn."""
        return (self._population or 0) * self._null_mean - self.total


def log_wealth(observed: Iterable[tuple[float, int]], null_mean: float) -> float:
    """Return the logarithm of a `BettingTest`'s wealth after each value was observed so many times.

    With no population the order of the observations makes no difference, so counts are enough.
    """
    logs = [0.0] * len(_STAKES)
    for value, times in observed:
        gain = value / null_mean - 1
        logs = [so_far + times * log1p(stake * gain) for so_far, stake in zip(logs, _STAKES, strict=True)]
    return log_mean(logs)


def log_mean(logs: list[float]) -> float:
    """Return the logarithm of the mean of some values, given their logarithms."""
    highest = max(logs)
    return highest + log(sum([exp(one - highest) for one in logs]) / len(logs))
