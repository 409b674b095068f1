"""A test that stays valid however often its result is read (Waudby-Smith and Ramdas, arXiv 2010.09686).

It starts with a wealth of 1 and bets against a hypothesis on each observation. If the hypothesis is true, no
bet gains on average, so by Ville's inequality the chance that the wealth ever reaches 1 / risk is at most
`risk`. The wealth is spread evenly over several sizes of bet, since the best size is not known beforehand.
"""

from collections.abc import Iterable
from math import exp, log, log1p

_STAKES = (0.03, 0.06, 0.12, 0.2, 0.3, 0.45, 0.6, 0.8)
"""The share of its wealth that each bet loses on an observation of 0."""


def log_wealth(observed: Iterable[tuple[float, int]], null_mean: float) -> float:
    """Return the logarithm of the wealth won against the hypothesis that a mean is at most `null_mean`.

    `observed` has values in [0, 1], each with how often it was seen. Their order makes no difference.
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
