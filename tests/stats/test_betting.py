import random

import pytest

from kbest_tui.stats.betting import BettingTest


def rejects(values, null_mean, population=None):
    test = BettingTest(null_mean, population=population)
    return any(map(test.observe, values))


def test_a_true_hypothesis_is_seldom_rejected_though_read_after_every_observation():
    rng = random.Random(1)
    runs = [rejects((rng.choice((0, 0.5, 1)) for _ in range(200)), 0.5) for _ in range(400)]
    assert sum(runs) <= 20


def test_the_same_holds_when_drawing_without_replacement():
    rng = random.Random(2)
    runs = [rejects(rng.sample([0, 1] * 50, 100), 0.5, population=100) for _ in range(600)]
    assert 0 < sum(runs) <= 30


def test_a_false_hypothesis_is_rejected():
    rng = random.Random(3)
    assert all(rejects((rng.random() < 0.7 for _ in range(400)), 0.5) for _ in range(30))


def test_drawing_the_whole_population_settles_even_the_smallest_gap():
    values = [0, 1] * 50 + [1]
    assert rejects(values, 0.5, population=101)
    assert not rejects(values, 0.5)


def test_a_rejection_stands_when_the_wealth_falls_again():
    test = BettingTest(0.5)
    for value in [1] * 12 + [0] * 40:
        test.observe(value)
    assert test.rejected
    assert test.wealth < 1


@pytest.mark.parametrize("value", [-0.1, 1.1, float("nan")])
def test_an_observation_out_of_range_is_refused(value):
    with pytest.raises(ValueError, match="must lie in"):
        BettingTest(0.5).observe(value)
