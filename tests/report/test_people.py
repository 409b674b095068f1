import json
from collections import Counter

import pytest

from kbest_tui.model.events import EQUAL, Decision
from kbest_tui.review.controller import ReviewController
from kbest_tui.review.decide import Choice, undo
from kbest_tui.review.queues import audit_queue, audit_sample
from tests.support.cli import add_sets, exported, kbest
from tests.support.reporting import measured, notes, printed, say, session_of
from tests.support.shared import shared


def plain(count, texts=("x", "yy", "zzz")):
    return [{"id": f"s{n}", "candidates": list(texts)} for n in range(count)]


def test_always_pressing_1_shows_and_favours_no_input_id():
    with session_of(plain(200)) as session:
        for n in range(200):
            say(session, f"s{n}", "ann", 1)
    position = measured()["position"]
    assert position["1"] == {"picks": 200, "offered": 200, "by_chance": 66.667, "above_chance": True}
    assert (position["2"]["picks"], position["2"]["above_chance"]) == (0, False)
    assert "Position 1 took every pick" in printed()
    winners = Counter(row["winner"] for row in exported().values())
    assert all(30 < winners[name] < 105 for name in ("c1", "c2", "c3"))


def test_chance_follows_the_panes_that_were_shown():
    sets = [
        {"id": "two panes", "candidates": ["x", "x", "long"]},
        {"id": "four panes", "candidates": ["a", "bb", "ccc", "ddd"]},
        {"id": "one length", "candidates": ["a", "b"]},
        {"id": "one pane", "candidates": ["a", "a"]},
    ]
    with session_of(sets) as session:
        for one, winner in zip(sets, ("c3", "c2", "c1", "c1"), strict=True):
            say(session, one["id"], "ann", winner)
    report = measured()
    chances = {place: (lean["offered"], lean["by_chance"]) for place, lean in report["position"].items()}
    assert chances == {"1": (3, 1.25), "2": (3, 1.25), "3": (1, 0.25), "4": (1, 0.25)}
    lengths = {name: (lean["picks"], lean["by_chance"]) for name, lean in report["length"].items()}
    assert lengths == {"longest": (1, 1.0), "in between": (1, 0.25), "shortest": (0, 0.75)}


def test_a_taste_for_length_is_named():
    with session_of(plain(12)) as session:
        for n in range(12):
            say(session, f"s{n}", "ann", "c3")
    assert "Longest took every pick: 12, where chance gives 4." in printed()


def test_review_time_leaves_out_what_had_no_screen():
    with session_of(plain(5)) as session:
        for n, seconds in enumerate((0, 2, 4, 10, 100)):
            say(session, f"s{n}", "ann", "defer", seconds=seconds)
    assert measured()["review"] == {"decisions": 5, "timed": 4, "seconds": 116, "median_seconds": 7}
    assert "Not timed: 1 decision typed ahead or given on the command line." in printed()


def test_alpha_of_pandalms_three_annotators():
    pairs = json.loads(shared("data/pandalm/testset-v1.json").read_text(encoding="utf-8"))
    sets = [{"id": str(p["idx"]), "candidates": [p["response1"], p["response2"]]} for p in pairs]
    with session_of(sets) as session:
        stored = [session.set(one["id"]) for one in sets]
        for who in ("annotator1", "annotator2", "annotator3"):
            votes = []
            for pair, one in zip(pairs, stored, strict=True):
                said = {"outcome": "defer", "reason": EQUAL}
                if pair[who]:
                    said = {"outcome": "pick", "winner": one.candidates[pair[who] - 1].key}
                votes.append(
                    Decision(who=who, by="person", set=one.id, compared=one.compared, shown=(), **said)
                )
            session.record(*votes)
    assert measured()["agreement"] == {"sets": 494, "unanimous": 441, "alpha": pytest.approx(0.882, abs=5e-5)}
    assert "Krippendorff's alpha is 0.882" in printed()


@pytest.mark.parametrize(
    ("story", "agreed"),
    [
        ("ann c1, bo c2", True),  # the same answer, in panes of their own
        ("ann c1, bo c3", False),
        ("ann none, bo none", True),
        ("ann equal, bo none", False),
        ("ann c1, bo defer", None),
        ("ann c1, bo c3, bo c1", True),
        ("ann c1, bo c3, bo undo", None),
        ("ann c1, bo c3, bo c1, bo undo", False),
        ("ann c1, bo c3, cy c1 resolve", False),
        ("ann c1, bo c3, bo c1 resolve", False),
        ("ann c1, bo c3, bo c1 resolve, bo c1", False),
        ("ann defer, bo c1, cy c1 resolve", None),
    ],
)
def test_agreement_is_between_independent_decisions(story, agreed):
    with session_of(plain(1, ("x", "x ", "y"))) as session:
        last = None
        for step in story.split(", "):
            who, what, *job = step.split()
            last = undo(session, last) if what == "undo" else say(session, "s0", who, what, *job)
    found = measured().get("agreement")
    assert (found and (found["sets"], found["unanimous"])) == (None if agreed is None else (1, agreed))


def rule_picks(count):
    [one] = notes()[:1]
    unlabelled = [candidate | {"correct": None} for candidate in one["candidates"]]
    return [one | {"id": f"s{n}", "candidates": unlabelled} for n in range(count)]


def test_fifty_nine_clean_audits_bound_the_rule_with_no_key():
    with session_of(rule_picks(60)) as session:
        *sample, last = audit_sample(session, 60)
        for set_id in sample:
            say(session, set_id, "ann", "c1", "audit")
        report = measured()
        assert "rules" not in report
        assert (report["audit"]["clean"], report["audit"]["wrong_rate"]) == (59, 0)
        assert report["audit"]["wrong_upper"] < 0.05
        assert "wrong-pick rate is under 5.0%" in printed()

        say(session, last, "ann", "defer", "audit")
    audit = measured()["audit"]
    assert (audit["sets"], audit["clean"], audit["deferred"], audit["wrong"]) == (60, 59, 1, 0)
    assert audit["wrong_upper"] > 0.05


def test_an_audit_that_was_stopped_early_gives_no_bound():
    with session_of(rule_picks(30)) as session:
        controller = ReviewController(session, "ann", audit_queue(session, "ann", 20))
        for set_id in audit_sample(session, 20):
            assert "is under" not in printed()
            controller.open(set_id)
            winner = controller.open_set.snapshot.ruling.winner
            controller.record(Choice("pick", controller.open_set.view.label_of(winner), rationale="scripted"))
    assert measured()["audit"]["wrong_upper"] == pytest.approx(1 - 0.05 ** (1 / 20))


def test_a_set_is_audited_once_and_is_clean_only_if_all_agree():
    with session_of(rule_picks(4)) as session:
        say(session, "s0", "ann", "c1", "audit")
        say(session, "s0", "bo", "c2", "audit")
        say(session, "s1", "ann", "none", "audit")
        say(session, "s1", "bo", "c1", "resolve")
        undo(session, say(session, "s2", "ann", "c2", "audit"))
        say(session, "s3", "ann", "c1", "audit")
    add_sets([rule_picks(4)[3] | {"candidates": ["a late one"]}])
    report = measured()
    assert [report["audit"][name] for name in ("sets", "clean", "wrong", "stale")] == [2, 0, 2, 1]
    assert "agreement" not in report
    assert "Audit of the rule" in kbest("report", "s", "--markdown").stdout
