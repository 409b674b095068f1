"""One plan's sample, as far as people's decisions have taken it."""

from collections import Counter
from collections.abc import Iterator, Sequence, Set
from itertools import islice

from kbest_tui.model.events import RULE, Certificate, Decision, Limit, Plan
from kbest_tui.session.certificates import Proposal, all_accept, decisions_on, proposal_at
from kbest_tui.session.store import Session
from kbest_tui.stats.sampler import Forecast, Sampler

FORECAST_EVERY = 10
"""A forecast that moved with each decision would tell the reviewer whether they had picked the proposal."""
_LEAST_OPEN = 0.25
"""A batch is abandoned once less than this share of its undrawn sets can still be picked."""


class Batch:
    """Follows a plan's draws through the log, up to the first that nobody has decided.

    The draws depend on nothing but the plan, its limits and the results of earlier draws. So every sitting,
    and every colleague, arrives at the same sample.
    """

    def __init__(
        self, session: Session, plan: Plan, limits: Sequence[Limit], unsettled: Set[str], skipped: Set[str]
    ) -> None:
        self.plan = plan
        self.max_error = limits[-1].max_error if limits else plan.max_error
        self.sampler = Sampler([len(tier.sets) for tier in plan.tiers], plan.max_error, plan.bet)
        self.draws: list[int] = []
        """The tier of each draw so far."""
        self.drawn_ids: set[str] = set()
        self.reviewers: set[str] = set()
        """The people whose decisions the sample holds."""
        self._session = session
        self._limits = list(limits)
        self._skipped = skipped
        self._accepted: list[str] = []
        self._latest: Decision | None = None
        self._forecast = Forecast(0, 0)
        self._closed = [{set_id for set_id in tier.sets if set_id not in unsettled} for tier in plan.tiers]
        """For each tier, the undrawn sets that cannot be picked unseen."""

    @property
    def picks(self) -> int:
        """How many sets a certificate would now settle."""
        return self.sampler.left - sum(map(len, self._closed[: self.sampler.tiers]))

    @property
    def is_ready(self) -> bool:
        """Whether the sample is complete, and supports a certificate."""
        sampler, picks = self.sampler, self.picks
        return picks > 0 and sampler.is_done and sampler.bound.supports(sampler.tiers, picks, self.max_error)

    @property
    def is_spent(self) -> bool:
        """Whether too few of its sets are left to pick for more draws to be of use."""
        return self.picks <= _LEAST_OPEN * self.sampler.left

    @property
    def forecast(self) -> Forecast:
        """The last forecast, less the draws made since."""
        return self._forecast._replace(draws=self._forecast.draws - len(self.draws) % FORECAST_EVERY)

    def advance(self) -> None:
        """Take in each next draw that has been decided or skipped, until the sample is complete."""
        sampler = self.sampler
        while True:
            while self._limits and self._limits[0].draws <= len(self.draws):
                sampler.aim_at(self._limits.pop(0).max_error)
            if len(self.draws) % FORECAST_EVERY == 0:
                self._forecast = sampler.forecast(sampler.tiers)
            tier = next(sampler.upcoming(), None)
            if tier is None or self.is_ready or not self._draw(tier):
                return

    def upcoming(self) -> Iterator[Proposal]:
        """The next draw, and those that are forecast to follow it."""
        taken = Counter(dict(enumerate(self.sampler.bound.drawn)))
        for tier in islice(self.sampler.upcoming(), max(self.forecast.draws, FORECAST_EVERY)):
            yield proposal_at(self.plan, tier, taken[tier])
            taken[tier] += 1

    def decisions_on(self, proposal: Proposal) -> list[Decision]:
        """People's decisions that count for or against this proposal."""
        return decisions_on(proposal, self._session.events_of(proposal.set))

    def close(self, set_ids: Set[str]) -> None:
        """Note that these undrawn sets cannot be picked unseen."""
        for closed, tier in zip(self._closed, self.plan.tiers, strict=True):
            closed.update(set_id for set_id in tier.sets if set_id in set_ids)

    def certificate(self) -> Certificate:
        """The certificate that a ready sample supports."""
        tiers = self.sampler.tiers
        return Certificate(
            who=RULE,
            by="rule",
            plan=self.plan.id,
            max_error=self.max_error,
            tiers=tiers,
            draws=tuple(self.draws),
            accepted=tuple(self._accepted),
            completed_by=self._latest.id if self._latest else "",
            picks=self.picks,
            left_out=tuple(sorted(set().union(*self._closed[:tiers]))),
            most_wrong=self.sampler.bound.most_wrong(tiers),
        )

    def _draw(self, tier: int) -> bool:
        """Take in the tier's next set, or return False if it has been neither decided nor skipped."""
        proposal = proposal_at(self.plan, tier, self.sampler.bound.drawn[tier])
        decisions = self.decisions_on(proposal)
        if not decisions and proposal.set not in self._skipped:
            return False
        accepted = all_accept(decisions, proposal, self._session.set(proposal.set))
        self.sampler.record(tier, wrong=not accepted)
        self.draws.append(tier)
        self.drawn_ids.add(proposal.set)
        self._accepted.append(decisions[0].id if accepted else "")
        self._closed[tier].discard(proposal.set)
        self.reviewers.update(decision.who for decision in decisions)
        self._latest = max(filter(None, [self._latest, *decisions]), key=lambda d: d.at, default=None)
        return True
