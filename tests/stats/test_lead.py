from collections import Counter
from random import Random

import pytest

from kbest_tui.stats import lead
from kbest_tui.stats.strengths import Strengths
from kbest_tui.stats.votes import Meetings, Vote
from tests.support.rankings import first_leader, leader_by_chosen_pairs, picks

EQUALS = {"a": 0.0, "b": 0.0}


def false_leaders(runs, **options):
    return sum(
        first_leader(Random(seed), EQUALS, 120, every=3, **options)[0] is not None for seed in range(runs)
    )


def beats(winner, loser):
    return (Vote((winner, loser), frozenset([winner])),)


@pytest.mark.parametrize("raters", [1, 3])
def test_rereading_the_ranking_of_equals_seldom_names_a_leader(raters):
    assert false_leaders(100, raters=raters) <= 5


def test_that_check_fails_if_too_little_evidence_is_asked_for(monkeypatch):
    monkeypatch.setattr(lead, "RISK", 0.9)
    assert false_leaders(100) > 5


def test_intervals_cover_the_true_strengths_of_picks_among_four_by_raters_who_copy():
    true = {"a": 0.9, "b": 0.1, "c": -0.3, "d": -0.7}
    covered = []
    for random in map(Random, range(100)):
        fitted = Strengths(Meetings(Counter((vote,) * 3 for vote in picks(random, true, "abcd", 200))))
        covered += [low < true[name] < high for name in true for low, high in [fitted.interval(name)]]
    assert 0.93 < sum(covered) / len(covered) < 0.995


def test_authors_that_beat_each_other_in_a_circle_have_no_leader():
    voted = Counter({beats(*pair): 40 for pair in ("ab", "bc", "ca", "ad")})
    ranking = lead.Lead(Meetings(voted))
    assert ranking.leader is None
    assert set(ranking.contenders) >= set("abc")


def test_chosen_pairs_find_the_best_author():
    true = dict(zip("abcdef", (1.0, 0.2, 0.0, -0.2, -0.5, -1.0), strict=True))
    assert {leader_by_chosen_pairs(Random(seed), true, 5_000, every=5)[0] for seed in range(5)} == {"a"}
