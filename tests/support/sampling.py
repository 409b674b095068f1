"""Simulated batches for the sampler alone, and scripted reviewers for the whole queue."""

import random
from bisect import bisect_left
from contextlib import contextmanager
from functools import cache
from math import exp, lgamma, log
from typing import NamedTuple
from unittest import mock

from kbest_tui.stats import error_bound, sampler
from kbest_tui.stats.error_bound import bet_for
from kbest_tui.stats.sampler import Sampler
from kbest_tui.stats.statistics import RISK


class Run(NamedTuple):
    unseen: int
    wrong: int


def simulate(tiers, max_error, seed, skips=0.0):
    """Each tier is its size and its wrong sets. The reviewer `skips` that share of the right sets."""
    rng = random.Random(seed)
    sizes, wrong = (list(column) for column in zip(*tiers, strict=True))
    drawing = Sampler(sizes, max_error, bet_for(sum(sizes), max_error))
    while not drawing.is_done:
        if drawing.supports(drawing.left):
            drawing.move_past(drawing.tiers)
            continue
        tier = next(drawing.upcoming())
        is_wrong = rng.randrange(drawing.bound.left[tier]) < wrong[tier]
        wrong[tier] -= is_wrong
        drawing.record(tier, is_wrong or rng.random() < skips)
    return Run(drawing.left, sum(wrong[: drawing.tiers]))


def false_promises(tiers, max_error, runs, skips=0.0):
    """The share of runs in which more of the unseen picks are wrong than the limit allows."""
    results = (simulate(tiers, max_error, seed, skips) for seed in range(runs))
    return sum(run.wrong > max_error * run.unseen for run in results) / runs


@contextmanager
def peeking():
    """Plants a fault: a bound that is right for one look is read again after every draw."""

    @cache
    def one_look(errors, _bet):
        def chance(mean):
            return sum(exp(k * log(mean) - mean - lgamma(k + 1)) for k in range(errors + 1))

        means = [step / 20 for step in range(20 * errors + 1, 40 * errors + 100)]
        return means[bisect_left(means, True, key=lambda mean: chance(mean) <= RISK)]

    with (
        mock.patch.object(error_bound, "refuted_expectation", one_look),
        mock.patch.object(sampler, "refuted_expectation", one_look),
    ):
        yield


def voted(count, wrong=0, votes=(3, 0), prefix="s"):
    """Sets in which `votes` candidates give a first and a second answer. The first is wrong in `wrong`."""
    return [
        {
            "id": f"{prefix}{n}",
            "brief": f"Task {prefix}{n}",
            "candidates": [{"text": "wrong" if n < wrong else "right", "correct": n >= wrong}] * votes[0]
            + [{"text": "other", "correct": False}] * votes[1],
        }
        for n in range(count)
    ]


def by_the_key(item):
    """Decides a set of `voted` as its key would."""
    if right := [pane for pane in item.panes if pane.text == "right"]:
        item.pick(right[0].label, "scripted")
    else:
        item.none("scripted")


def work(session, max_error=0.2, *, most=None, decide=by_the_key, reviewer="ann", **options):
    """One sitting, which ends with the queue or after the `most` sets. Returns the ids of those shown."""
    shown = []
    for item in session.queue(reviewer=reviewer, max_error=max_error, **options):
        shown.append(item.set)
        decide(item)
        if len(shown) == most:
            break
    return shown


def unseen(session):
    return [outcome for outcome in session.outcomes("picked") if outcome.max_error]
