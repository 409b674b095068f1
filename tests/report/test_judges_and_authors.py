import pytest

from kbest_tui.model.events import Reveal
from tests.support.cli import add_sets, kbest
from tests.support.reporting import advise, measured, printed, say, session_of

FORMS = ([], ["--json"], ["--markdown"])


def three_authors(count, **extras):
    candidates = [
        {"text": "x", "author": "alder", "correct": True},
        {"text": "x ", "author": "birch-7b", "correct": True},
        {"text": "y", "author": "cedar", "correct": False},
    ]
    return [{"id": f"s{n}", "candidates": candidates, **extras} for n in range(count)]


def shares(judge):
    return {name: (part["count"], part["of"]) for name, part in judge.items() if isinstance(part, dict)}


def test_a_judges_rates():
    with session_of(three_authors(6)) as session:
        advise(session, "s0", "j", "error")
        for n, what in enumerate(("c2", "c3", "none", "flip", "tie", "error")):
            advise(session, f"s{n}", "j", what)
            say(session, f"s{n}", "ann", "none" if what == "none" else "c1")
    judge = measured()["judges"]["j"]
    assert judge["sets"] == 6
    assert shares(judge) == {
        "errors": (1, 6),
        "flips": (1, 5),
        "with_people": (2, 6),
        "between_people": (0, 0),
        "with_key": (1, 6),
    }


def test_a_judge_is_held_against_each_vote_with_kappa_and_peoples_own_agreement():
    with session_of(three_authors(20)) as session:
        for n in range(20):
            advise(session, f"s{n}", "always", "c1")
            advise(session, f"s{n}", "fair", "c3" if n < 4 else "c1")
            say(session, f"s{n}", "ann", "c3" if n < 4 else "c1")
            say(session, f"s{n}", "bob", "c3" if n < 2 else "c1")
    always, fair = measured()["judges"].values()
    assert (shares(always)["with_people"], always["with_people"]["kappa"]) == ((34, 40), 0)
    assert (shares(fair)["with_people"], shares(fair)["between_people"]) == ((38, 40), (18, 20))
    # By chance they would agree on 0.8 * 0.85 + 0.2 * 0.15 of the votes.
    assert fair["with_people"]["kappa"] == pytest.approx((0.95 - 0.71) / (1 - 0.71))
    assert fair["with_people"]["low"] == pytest.approx(0.7513, abs=1e-4)  # 19 of 20 sets, not 38 of 40 votes
    assert "people agree 90.0% of 20 90.0% of 20" in printed()


def test_advice_on_fewer_candidates_no_longer_counts():
    with session_of(three_authors(1)) as session:
        advise(session, "s0", "j", "flip")
    add_sets([{"id": "s0", "candidates": ["z"]}])
    assert "judges" not in measured()


def test_the_report_is_the_same_whatever_a_judge_advised_on_an_undecided_set():
    reports = []
    with session_of(three_authors(1)) as session:
        for what in ("c1", "c3", "none"):
            advise(session, "s0", "j", what)
            reports.append([kbest("report", "s", *form).stdout for form in FORMS])
    assert reports[0] == reports[1] == reports[2]


def test_many_undecided_sets_are_held_against_the_key():
    with session_of(three_authors(10)) as session:
        for n in range(10):
            advise(session, f"s{n}", "j", "c1" if n < 7 else "c3")
    assert shares(measured()["judges"]["j"])["with_key"] == (7, 10)


@pytest.mark.parametrize("form", FORMS)
def test_no_author_is_named_or_revealed_unasked(form):
    with session_of(three_authors(2, meta={"pair": "alder_birch-7b vs Cedar"})) as session:
        say(session, "s0", "ann", "c1")
        result = kbest("report", "s", "--split", "pair", *form)
        session.refresh()
        assert not session.events_of("")
    assert not [name for name in ("alder", "birch", "cedar") if name in result.output.lower()]


def test_every_author_of_the_winning_answer_wins_and_the_reveal_is_logged():
    waiting = {
        "id": "waiting",
        "candidates": [{"text": "w", "author": "dogwood"}, {"text": "v", "author": "cedar"}],
    }
    with session_of([*three_authors(5), waiting]) as session:
        for n, what in enumerate(("c1", "c2", "c3", "none", "defer")):
            say(session, f"s{n}", "ann", what)
        authors = measured("--authors", "--reviewer", "ann")["authors"]
        session.refresh()
        assert [(type(event), event.who) for event in session.events_of("")] == [(Reveal, "ann")]
    ranking = [(one["author"], one["wins"], one["appearances"]) for one in authors["ranking"]]
    assert ranking == [("alder", 2, 4), ("birch-7b", 2, 4), ("cedar", 1, 4)]
    assert (authors["leader"], authors["too_close_to_call"]) == (None, True)
    assert authors["contenders"] == ["alder", "birch-7b", "cedar", "dogwood"]
    assert "too close to call" in printed("--authors")


def test_a_clear_lead_is_called():
    with session_of(three_authors(14)) as session:
        for n in range(14):
            say(session, f"s{n}", "ann", "c3")
    assert "cedar is the best, at 95% confidence." in printed("--authors")
