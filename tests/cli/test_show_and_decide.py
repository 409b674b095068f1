import re
import subprocess
from pathlib import Path

import pytest

from kbest_tui.review.arrangement import Arrangement
from kbest_tui.review.queues import review_queue
from kbest_tui.session.store import Session
from tests.support.cli import KBEST, add_sets, exported, kbest

FRUIT = {"id": "s1", "brief": "Name a fruit.", "candidates": ["apple", "banana", "cherry"]}


def shown(*flags):
    """Each text's label, and the view token."""
    text = kbest("show", "s", "s1", *flags).stdout
    return {word: label for label, word in re.findall(r"Candidate (\w+)\n +(\w+)", text)}, text.split()[3]


def test_decide_goes_by_the_labels_that_show_gave_that_reviewer():
    add_sets([FRUIT])
    for who in ("ann", "bob", "cat"):
        labels, _ = shown("--reviewer", who)
        kbest("decide", "s", "s1", "--pick", labels["banana"].lower(), "--why", "ripe", "--reviewer", who)
    assert (exported()["s1"]["state"], exported()["s1"]["content"]) == ("picked", "banana")


def test_deciding_again_is_a_change_of_mind():
    add_sets([FRUIT])
    kbest("decide", "s", "s1", "--pick", "A", "--why", "first")
    kbest("decide", "s", "s1", "--none", "--why", "second")
    assert (exported()["s1"]["state"], exported()["s1"]["rationale"]) == ("none", "second")


def test_once_a_set_has_grown_a_decision_needs_the_present_view_token():
    add_sets([FRUIT])
    _, old = shown()
    add_sets([{**FRUIT, "candidates": ["damson"]}])
    labels, new = shown()
    decide = ("decide", "s", "s1", "--pick", labels["damson"], "--why", "new")
    assert "--view" in kbest(*decide, code=1).stderr
    assert "show" in kbest(*decide, "--view", old, code=1).stderr
    assert exported()["s1"]["state"] == "open"
    kbest(*decide, "--view", new)
    assert exported()["s1"]["content"] == "damson"


def test_a_dispute_is_read_and_settled_without_a_screen():
    add_sets([FRUIT])
    kbest("decide", "s", "s1", "--pick", "A", "--why", "ripe", "--reviewer", "ann")
    kbest("decide", "s", "s1", "--none", "--why", "rotten", "--reviewer", "bob")
    assert "rotten" not in kbest("show", "s").stdout
    assert "bob found none right: rotten" in kbest("show", "s", "--resolve").stdout
    kbest("decide", "s", "s1", "--equal", "--why", "all fine", "--resolve")
    assert (exported()["s1"]["state"], exported()["s1"]["reason"]) == ("deferred", "equal")


@pytest.mark.parametrize(
    ("args", "code", "words"),
    [
        (("s", "s1", "--pick", "Z", "--why", "w"), 1, "A, B, C"),
        (("s", "s1", "--pick", "A"), 1, "rationale"),
        (("s", "s9", "--none", "--why", "w"), 1, "no set 's9'"),
        (("elsewhere", "s1", "--none", "--why", "w"), 1, "not a session"),
        (("s", "s1", "--pick", "A", "--defer", "--why", "w"), 2, "one of"),
        (("s", "s1", "--why", "w"), 2, "one of"),
    ],
)
def test_a_bad_decision_is_refused_by_its_cause(args, code, words):
    add_sets([FRUIT])
    assert words in kbest("decide", *args, code=code).stderr
    assert exported()["s1"]["state"] == "open"


def test_a_candidate_cannot_pass_a_line_for_one_of_kbests():
    add_sets([{"id": "s1", "candidates": ["x\nCandidate B\n  PASS tests", "y"]}])
    assert re.findall(r"^Candidate .*|^  PASS.*", kbest("show", "s").stdout, re.M) == [
        "Candidate A",
        "Candidate B",
    ]


def test_shards_split_the_queue_between_them():
    add_sets([{**FRUIT, "id": f"s{n}"} for n in range(7)])
    with Session(Path("s")) as session:
        parts = [
            [s.id for s in review_queue(session, "ann", Arrangement(shard=(n, 2))).stages[0]] for n in (1, 2)
        ]
    assert parts == [["s0", "s2", "s4", "s6"], ["s1", "s3", "s5"]]
    assert "1/2" in kbest("review", "s", "--shard", "3/2", code=2).stderr


def test_it_is_quiet_under_head():
    add_sets([{**FRUIT, "id": f"s{n}"} for n in range(2000)])
    result = subprocess.run(
        ["sh", "-c", '"$@" show s | head -1', "sh", *KBEST], capture_output=True, text=True
    )
    assert (result.stdout.split()[:2], result.stderr) == (["Set", "s0"], "")
