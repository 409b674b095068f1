import random
from itertools import product
from math import exp
from statistics import median

import pytest

from kbest_tui.stats.error_bound import ErrorBound, refuted_expectation
from tests.support.sampling import false_promises, peeking, simulate

JUST_ABOVE = {
    "one tier": [(3000, 301)],
    "errors clustered in the second tier": [(250, 10), (150, 31)],
    "errors clustered in the first tier": [(250, 26), (150, 15)],
}


@pytest.mark.parametrize("queue", JUST_ABOVE)
def test_a_queue_just_above_the_limit_is_seldom_certified_falsely(queue):
    assert false_promises(JUST_ABOVE[queue], 0.1, runs=60) <= 0.05


def test_a_bound_for_one_look_that_is_reread_fails_the_same_check():
    with peeking():
        assert false_promises(JUST_ABOVE["one tier"], 0.1, runs=60) > 0.05


@pytest.mark.parametrize("seed", range(4))
def test_the_bound_holds_for_all_tiers_at_all_times_under_a_choice_that_chases_luck(seed):
    """The exact chance of any breach, over every path of a small batch."""
    rng = random.Random(seed)
    sizes = [rng.randint(8, 12), rng.randint(8, 12)]
    totals = [rng.randint(3, 5), rng.randint(2, 4)]

    def chance_of_breach(history):
        bound = ErrorBound(sizes, 0.2)
        for tier, wrong in history:
            bound.record(tier, wrong)
        hidden = [total - seen for total, seen in zip(totals, bound.wrong, strict=True)]
        if any(sum(hidden[:tiers]) > bound.most_wrong(tiers) for tiers in (1, 2)):
            return 1.0
        if sum(bound.wrong) > 3 or not any(bound.left):
            return 0.0
        tier = min((t for t in (0, 1) if bound.left[t]), key=lambda t: (bound.wrong[t], bound.exposure[t]))
        share = hidden[tier] / bound.left[tier]
        chances = {True: share, False: 1 - share}
        return sum(p * chance_of_breach([*history, (tier, wrong)]) for wrong, p in chances.items() if p)

    assert 0 < chance_of_breach([]) <= 0.05


@pytest.mark.parametrize("seed", range(20))
def test_counting_a_right_set_as_wrong_never_lowers_the_bound(seed):
    """A reviewer may skip any set at any moment, so a skip must never bring a certificate nearer."""
    rng = random.Random(seed)
    truly, with_skips = ErrorBound([150, 60], 0.1), ErrorBound([150, 60], 0.1)
    for draw, tier in enumerate(rng.sample([0] * 150 + [1] * 60, 205)):
        wrong = rng.random() < 0.02
        truly.record(tier, wrong)
        with_skips.record(tier, wrong or (draw > 10 * seed and rng.random() < 0.3))
        assert all(with_skips.most_wrong(tiers) >= truly.most_wrong(tiers) for tiers in (1, 2))


def test_the_refuted_expectation_is_where_the_wealth_reaches_twenty():
    for errors, bet in product((0, 3, 40), (0.1, 0.45)):
        mean = refuted_expectation(errors, bet)
        stakes = {bet / 4: 0.1, bet: 0.7, bet + 0.2: 0.15, bet + 0.38: 0.05}
        assert sum(s * t**errors * exp((1 - t) * mean) for t, s in stakes.items()) == pytest.approx(20)


def test_good_tiers_are_added_and_a_bad_one_costs_only_its_own_sets():
    def decided(tiers):
        return median(sum(n for n, _ in tiers) - simulate(tiers, 0.05, seed).unseen for seed in range(15))

    alone = decided([(2000, 0)])
    assert alone < 130
    assert decided([(2000, 0), (1000, 10)]) < 300
    assert decided([(2000, 0), (300, 120)]) <= alone + 305
