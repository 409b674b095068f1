"""Chooses which tier to draw from, and when to stop, so that the reviewer decides as few sets as possible.

`ErrorBound` holds for any choice that depends only on earlier draws. So the estimates here decide how much
work is saved, and never whether a certificate is true.
"""

from collections.abc import Iterator, Sequence
from math import exp, sqrt
from typing import NamedTuple

from kbest_tui.stats.error_bound import ErrorBound, refuted_expectation

_RECONSIDER = 16
"""How many draws from a tier may pass, with no error, between two looks at whether it still pays."""
_PRIOR_ERRORS = 0.8
_PRIOR_ALLOWED = 2.0
"""A tier's estimate starts as if it had shown `_PRIOR_ERRORS` where the limit allows `_PRIOR_ALLOWED`.

The top tier starts with half as many.
"""
_MAX_EXPOSURE = 3.0
"""At this exposure 95% of a tier has been read, so nothing is left to save."""


class Forecast(NamedTuple):
    """How many more draws a certificate is likely to take, and how many sets it would then settle."""

    draws: int
    settled: int


class Sampler:
    """Draws from the top tier until it is proven, then tries each next tier for as long as that pays."""

    def __init__(self, sizes: Sequence[int], max_error: float, bet: float) -> None:
        self.bound = ErrorBound(sizes, bet)
        self.max_error = max_error
        self.proven = 0
        """How many top tiers have been shown to be within the limit."""
        self.tiers = 1
        """How many top tiers the sample now aims to prove."""

    @property
    def left(self) -> int:
        """How many sets of the tiers aimed at have not been drawn."""
        return sum(self.bound.left[: self.tiers])

    @property
    def is_done(self) -> bool:
        """Whether no further tier is worth trying."""
        return self.tiers == self.proven

    def supports(self, picks: int) -> bool:
        """Whether any `picks` of the sets that are left in the tiers aimed at are within the limit."""
        return self.bound.supports(self.tiers, picks, self.max_error)

    def move_past(self, proven: int) -> None:
        """Take this many top tiers as proven, and aim at one more if that looks worth it."""
        self.proven = proven
        self.tiers = min(proven + 1, len(self.bound.left))
        self._reconsider()

    def upcoming(self) -> Iterator[int]:
        """The tier of the next draw, and of those after it if the aim does not change.

        Each is the least exposed of the tiers aimed at, since that one weakens the bound most.
        """
        left, exposure = self.bound.left[: self.tiers], self.bound.exposure[: self.tiers]
        while any(left):
            tier = min((tier for tier, count in enumerate(left) if count), key=exposure.__getitem__)
            yield tier
            exposure[tier] += 1 / left[tier]
            left[tier] -= 1

    def record(self, tier: int, wrong: bool) -> None:
        """Take in the result of one draw, and give up the tier that is being tried if it no longer pays."""
        was_on_trial = self._is_on_trial(tier)
        self.bound.record(tier, wrong)
        trial_ended = was_on_trial and not self._is_on_trial(tier)
        if wrong or trial_ended or self.bound.drawn[tier] % _RECONSIDER == 0:
            self._reconsider()

    def forecast(self) -> Forecast:
        """What proving the tiers aimed at would take, if their errors go on as estimated."""
        bound, tiers, left = self.bound, self.tiers, self.left
        if self.is_done or self.supports(left):
            return Forecast(0, left)
        rows = [
            (bound.left[t], bound.exposure[t], self._error_rate(t)) for t in range(tiers) if bound.left[t]
        ]
        lowest = min(exposure for _, exposure, _ in rows)
        step = 1 / left
        while step < _MAX_EXPOSURE:
            level = lowest + step
            draws, errors, expected = 0.0, float(sum(bound.wrong)), bound.expected_from_seen
            for size, exposure, rate in rows:
                more = size * max(1 - exp(exposure - level), 0)
                draws += more
                errors += more * rate
                expected += more * rate * min((level + exposure) / 2, 1)
            if expected + level * (self.max_error * (left - draws) + 0.5) >= self._refuted(errors):
                return Forecast(round(draws), left - round(draws))
            step *= 1.15
        return Forecast(left, 0)

    def _reconsider(self) -> None:
        if self.proven and self.forecast().settled < sum(self.bound.left[: self.proven]):
            self.tiers = self.proven

    def _is_on_trial(self, tier: int) -> bool:
        """Whether the tier is catching up with the proven ones above it, so that they give no draws."""
        bound = self.bound
        is_next = tier > 0 and tier == self.proven
        return is_next and bound.left[tier] > 0 and bound.exposure[tier] < min(bound.exposure[:tier])

    def _error_rate(self, tier: int) -> float:
        wrong = float(self.bound.wrong[tier])
        if self._is_on_trial(tier):
            wrong -= sqrt(wrong)  # A trial costs nothing, so the tier gets the benefit of the doubt.
        prior = _PRIOR_ERRORS if tier else _PRIOR_ERRORS / 2
        return (wrong + prior) / (self.bound.drawn[tier] + _PRIOR_ALLOWED / self.max_error)

    def _refuted(self, errors: float) -> float:
        """`refuted_expectation`, between two whole numbers of errors."""
        whole = int(errors)
        below, above = (refuted_expectation(count, self.bound.bet) for count in (whole, whole + 1))
        return below + (errors - whole) * (above - below)
