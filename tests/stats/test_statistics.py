from fractions import Fraction
from itertools import combinations
from math import comb

import pytest
from hypothesis import given
from hypothesis import strategies as st

from kbest_tui.report.tables import Bar, bound, percent
from kbest_tui.stats.statistics import alpha, at_most, interval, pass_at, upper_bound


@given(st.integers(0, 60), st.integers(-1, 61), st.integers(0, 100))
def test_the_binomial_agrees_with_exact_fractions(trials, count, hundredths):
    p = Fraction(hundredths, 100)
    exact = sum(comb(trials, k) * p**k * (1 - p) ** (trials - k) for k in range(min(count, trials) + 1))
    assert at_most(count, trials, float(p)) == pytest.approx(float(exact), abs=1e-12)


@pytest.mark.parametrize("trials", [1, 15, 59, 100_000])
def test_the_bound_with_no_failure_has_a_closed_form(trials):
    assert upper_bound(0, trials) == pytest.approx(1 - 0.05 ** (1 / trials), rel=1e-6)


def test_fifty_nine_clean_trials_are_the_fewest_that_show_under_five_percent():
    assert upper_bound(0, 59) < 0.05 < upper_bound(0, 58)


@pytest.mark.parametrize(
    ("count", "trials", "known"),
    [
        (0, 10, (0, 0.3085)),
        (1, 10, (0.0025, 0.4450)),
        (5, 10, (0.1871, 0.8129)),
        (10, 10, (0.6915, 1)),
        (81, 263, (0.2527, 0.3676)),
        (50_000, 100_000, (0.4969, 0.5031)),
    ],
)
def test_intervals_match_known_values(count, trials, known):
    assert interval(count, trials) == pytest.approx(known, abs=5e-5)


@given(st.lists(st.booleans(), min_size=1, max_size=8), st.data())
def test_pass_at_k_is_the_mean_over_every_draw(labels, data):
    k = data.draw(st.integers(1, len(labels)))
    draws = [any(draw) for draw in combinations(labels, k)]
    assert pass_at(k, len(labels), sum(labels)) == pytest.approx(sum(draws) / len(draws))


def test_alpha_matches_krippendorffs_example_with_missing_values():
    units = {"111": 1, "2232": 1, "3333": 2, "2222": 2, "1234": 1, "4444": 1, "1121": 1, "555": 1, "11": 1}
    assert alpha({tuple(unit): n for unit, n in units.items()}) == pytest.approx(0.743, abs=5e-4)


def test_alpha_is_undefined_with_one_value():
    assert alpha({("a", "a"): 5}) is None


def test_rounding_never_flatters():
    assert [percent(share) for share in (0, 1e-6, 0.999999, 1)] == ["0%", "0.1%", "99.9%", "100%"]
    assert bound(0.05001) == "5.1%"


@given(st.lists(st.integers(0, 10_000), min_size=3, max_size=3).filter(sum), st.integers(3, 60))
def test_a_bar_fills_its_width_and_shows_every_pick(counts, width):
    parts = tuple((n / sum(counts), tone) for n, tone in zip(counts, ("good", "bad", "rest"), strict=True))
    tones = [tone for _, tone in Bar(parts).cells(width)]
    assert len(tones) == width
    assert ["good" in tones, "bad" in tones] == [n > 0 for n in counts[:2]]
