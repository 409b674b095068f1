import pytest

from kbest_tui import open_session
from kbest_tui.model.errors import KbestError, Misuse
from kbest_tui.review.arrangement import Arrangement
from kbest_tui.review.queues import resolve_queue
from kbest_tui.session.store import Session
from tests.support.reporting import say
from tests.support.sampling import voted, work
from tests.support.screen import Screen, seeded

COSTS = {"a": "10", "b": 9, "c": None, "d": "high", "e": -1.5}


@pytest.fixture
def session():
    opened = open_session(seeded())
    opened.add({"id": n, "meta": {"job": {"cost": c}}, "candidates": ["x", "y"]} for n, c in COSTS.items())
    return opened


def order(session, reviewer="ann", **options):
    return [item.set for item in session.queue(reviewer=reviewer, **options)]


def test_numbers_sort_by_value_and_sets_without_the_field_come_last(session):
    assert "".join(order(session, sort="meta.job.cost")) == "ebadc"
    assert "".join(order(session, sort="-meta.job.cost")) == "dabec"


def test_a_shuffle_is_the_reviewers_own_and_resumes_where_it_stopped():
    session = open_session(seeded())
    session.add(voted(80))
    shuffled = order(session, shuffle=True)
    assert shuffled != order(session, "bo", shuffle=True)
    assert shuffled != order(session)
    assert work(session, None, most=40, shuffle=True) + work(session, None, shuffle=True) == shuffled


def test_a_reason_chooses_sets_in_review_and_in_resolve(session):
    with Session(session.path) as stored:
        for set_id in "ab":
            say(stored, set_id, "bo", "defer")
        arrangement = Arrangement(reason="Unsure", sort="meta.job.cost")
        assert resolve_queue(stored, "ann", arrangement).next(0, set()).id == "b"
    assert order(session, reason="unsure") == ["a", "b"]
    assert order(session, reason="none-pass") == []


def test_a_mistyped_reason_or_field_is_refused(session):
    with pytest.raises(Misuse, match="several-pass"):
        session.queue(reason="several")
    with pytest.raises(Misuse, match=r"meta\.cost"):
        session.queue(sort="cost")
    with pytest.raises(KbestError, match=r"job\.cost"):
        session.queue(sort="meta.cost")


def test_the_overviews_filter_carries_into_the_queue():
    open_session(seeded()).add(
        {"id": f"s{n}", "brief": "odd" if n % 2 else "even", "candidates": ["x", "y"]} for n in range(6)
    )
    screen = Screen().keys("O/odd<enter><enter>")
    assert "3 left in the filter" in screen.text
    shown = []
    for _ in range(4):
        shown.append(screen.view.id)
        screen.keys("1why<enter>")
    assert shown == ["s1", "s3", "s5", "s0"]
