"""The library's queue, as an outside script uses it."""

import pytest

from kbest_tui import KbestError, open_session
from tests.support.cli import exported
from tests.support.sessions import events, opened


def invoice(total, currency="EUR", author="Zorblat"):
    return {"fields": {"number": "A-17", "total": total, "currency": currency}, "author": author}


INVOICE = {
    "id": "invoice",
    "brief": "Read the invoice.",
    "candidates": [invoice(1800), invoice("1,800", "USD"), invoice(1500), invoice(300)],
}


def session_with(*sets):
    session = open_session("s")
    session.add(sets)
    return session


def choose(item, text):
    item.answer(item.question.options.index(text))


def choose_1800(item):
    [total] = [option for option in item.question.options if option.replace(",", "") == "1800"]
    choose(item, total)


def test_answers_strike_out_panes_and_draft_the_rationale():
    [item] = session_with(INVOICE).queue(reviewer="ann")
    assert (item.set, item.brief, len(item.panes)) == ("invoice", "Read the invoice.", 4)
    assert (item.question.input, len(item.question.options)) == ("total", 3)
    choose_1800(item)
    assert (len(item.panes), item.question.input) == (2, "currency")
    choose(item, "EUR")
    assert item.question is None
    [pane] = item.panes
    item.pick(pane.label)
    row = exported()["invoice"]
    assert (row["winner"], row["reviewer"]) == ("c1", "ann")
    assert row["rationale"].endswith("800; currency is EUR")
    [decision] = events(opened())
    assert [(answer.input, len(answer.struck)) for answer in decision.answers] == [
        ("total", 2),
        ("currency", 1),
    ]


def test_a_skipped_question_strikes_out_nobody_and_is_not_asked_again():
    [item] = session_with(INVOICE).queue(reviewer="ann")
    item.answer("skip")
    assert (len(item.panes), item.question.input) == (4, "currency")
    item.answer("skip")
    assert item.question is None
    with pytest.raises(KbestError, match="rationale is required"):
        item.none()


def test_when_every_pane_is_struck_out_the_nearest_is_named():
    [item] = session_with(INVOICE).queue(reviewer="ann")
    choose_1800(item)
    item.answer("none")
    assert (item.panes, item.question) == ([], None)
    assert item.nearest.fields["total"] in (1800, "1,800")
    item.none()
    assert exported()["invoice"]["state"] == "none"


@pytest.mark.parametrize("response", [3, -1, True, "A", None, 1.0])
def test_a_response_that_is_no_option_is_refused(response):
    [item] = session_with(INVOICE).queue(reviewer="ann")
    with pytest.raises(KbestError, match="0 to 2"):
        item.answer(response)
    assert len(item.panes) == 4


def test_a_set_left_undecided_is_skipped_and_comes_again_next_time():
    session = session_with(*({"id": n, "candidates": ["yes", "no"]} for n in "abcd"))
    for item in session.queue(reviewer="ann"):
        assert item.question is None
        if item.set != "b":
            {"a": item.defer, "c": item.equal, "d": item.none}[item.set]("why")
    assert [(row["state"], row["reason"]) for row in exported().values()] == [
        ("deferred", "unsure"),
        ("open", None),
        ("deferred", "equal"),
        ("none", None),
    ]
    assert [item.set for item in session.queue(reviewer="ann")] == ["b"]


def test_items_can_be_decided_after_the_loop_but_only_once():
    session = session_with(*({"id": n, "candidates": [f"yes {n}", "no"]} for n in "ab"))
    for item in reversed(list(session.queue(reviewer="ann"))):
        item.pick(next(pane.label for pane in item.panes if pane.text != "no"), "right")
    assert [row["content"] for row in exported().values()] == ["yes a", "yes b"]
    with pytest.raises(KbestError, match="already decided"):
        item.none("changed my mind")


def test_no_author_shows_in_panes_or_options():
    sets = {"id": "s", "candidates": [invoice("I am Zorblat"), invoice(5, author="Quuxium")]}
    item = next(session_with(sets).queue(reviewer="ann"))
    assert "Zorblat" not in repr((item.panes, item.question))
    assert "I am [masked]" in item.question.options


def test_panes_that_were_never_read_are_logged_as_unseen():
    [item] = session_with(INVOICE).queue(reviewer="ann")
    choose_1800(item)
    item.pick(item.panes[0].label)
    [decision] = events(opened())
    assert (len(decision.shown), len(decision.seen)) == (4, 2)
