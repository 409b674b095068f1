import json
import os
import shutil
from collections import Counter
from pathlib import Path

import pytest

from kbest_tui import KbestError, k_best_guess
from kbest_tui.model.candidates import Candidate, CandidateSet, IncomingSet
from kbest_tui.review.decide import view_of
from kbest_tui.session.store import Session
from tests.support.cli import add_sets, exported, kbest, write_sets
from tests.support.shared import CASES
from tests.support.terminal import Terminal

SOURCE = "Oil by Friday, fan by Monday."
PATCH = (
    "diff --git a/x.py b/x.py\nindex 1234567..89abcde\n--- a/x.py\n+++ b/x.py\n@@ -1 +1 @@ heading\n-a\n+b\n"
)


def due(day, **more):
    return {"fields": {"due": day}, "quotes": [f"by {day}"], **more}


def everything_in(folder):
    return "".join(path.read_text() for path in Path(folder).rglob("*") if path.is_file())


def panes(folder, set_id, who="eve"):
    with Session(Path(folder), read_only=True) as session:
        return view_of(session.snapshot(set_id), who).panes


def pick(set_id, wanted, folder="out"):
    [label] = [pane.label for pane in panes(folder, set_id) if wanted in str(pane.content)]
    kbest("decide", folder, set_id, "--pick", label, "--why", "it is", "--reviewer", "eve")


def bring_back():
    for log in Path("out/log").iterdir():
        shutil.copy(log, "s/log/")


def test_the_copy_holds_nothing_private():
    tool = Path("tool-hush.sh").absolute()
    tool.write_text("echo 0.4375\n")
    private = {"id": "hush-id", "author": "zork-7b", "score": 0.8125, "meta": {"m": "hush"}, "correct": True}
    report = {"name": "lint", "status": "fail", "detail": "Heron failed in /home/hush/x.py"}
    candidates = [
        {"text": "I am Zork 7B, of Project HERON.", "checks": [report], **private},
        {"text": "As ChatGPT, I agree.", "answer": "heron"},
        {"patch": PATCH + "-- \n2.43.hush\n"},
    ]
    task = {"brief": "Ask heron.", "criteria": "Like heron.", "meta": {"m": "hush"}}
    add_sets([{"id": "a", **task, "candidates": candidates}], "--marker", "heron", "--check", f"sh {tool}")
    kbest("decide", "s", "a", "--defer", "--why", "hush", "--reviewer", "hush")
    kbest("judge", "s", "--judge", "hush=echo hush")
    kbest("share", "s", "out")

    written = everything_in("out").lower()
    with Session(Path("s")) as session:
        seed = session.settings.seed
    for secret in (
        "hush",
        "zork",
        "heron",
        "chatgpt",
        "0.8125",
        "0.4375",
        "correct",
        "heading",
        "89abcde",
        seed,
    ):
        assert secret not in written
    assert "i am [masked]" in written
    assert "x.py" in written
    assert {path.name for path in Path("out").glob("[!.]*")} == {
        "session.toml",
        "sets.jsonl",
        "verdicts.jsonl",
    }


def test_the_outsiders_log_just_works_at_home():
    signed = [{"text": "Yes, says ChatGPT."}, "No.", "No."]
    add_sets(
        [
            {"id": "prose", "candidates": signed},
            {"id": "days", "source": SOURCE, "candidates": [due("Friday"), due("Monday"), due("Sunday")]},
        ]
    )
    kbest("share", "s", "out")
    pick("prose", "Yes")
    pick("days", "Sunday")
    assert kbest("verify", "out").stdout == ""
    bring_back()
    rows = exported()
    assert (rows["prose"]["content"], rows["prose"]["reviewer"]) == ("Yes, says ChatGPT.", "eve")
    assert (rows["days"]["winner"], rows["days"]["override"]) == ("c3", True)
    assert json.loads(kbest("report", "s", "--json").stdout)["states"]["picked"] == 2
    assert "ChatGPT" not in kbest("replay", "s", "--text").stdout
    assert kbest("verify", "s").stdout == ""


def test_the_copy_opens_on_the_review_screen():
    add_sets([{"id": "a", "candidates": ["Yes, says ChatGPT.", "No, says ChatGPT."]}])
    kbest("share", "s", "out")
    first = panes("out", "a")[0].content.text
    with Terminal("review", "out", "--reviewer", "eve") as terminal:
        terminal.wait_for("[masked]")
        terminal.finish("1clearer\rq")
    bring_back()
    row = exported()["a"]
    assert (row["content"], row["rationale"]) == (first.replace("[masked]", "ChatGPT"), "clearer")


def test_verdicts_show_as_at_home_and_checking_the_copy_leaves_them_so():
    lint = {"checks": [{"name": "lint", "status": "fail", "detail": "long line"}]}
    candidates = [due("Friday"), due("Monday", **lint), due("Sunday"), due("Oil")]
    add_sets([{"id": "a", "source": SOURCE, "candidates": candidates}], "--check", "grep -q day {}")
    kbest("share", "s", "out")

    def verdicts(folder):
        return {p.keys: [(v.oracle, v.status, v.role) for v in p.verdicts] for p in panes(folder, "a")}

    assert verdicts("out") == verdicts("s")
    kbest("check", "out")
    assert verdicts("out") == verdicts("s")
    assert exported("out")["a"]["winner"] is None
    kbest("verify", "out")


def test_rule_picks_stay_at_home_unless_asked_for():
    days = {"picked": ["Friday", "Sunday"], "tied": ["Friday", "Monday"]}
    sets = [{"id": name, "source": SOURCE, "candidates": list(map(due, pair))} for name, pair in days.items()]
    add_sets([*sets, {"id": "open", "candidates": ["x", "y"]}])
    assert "Left out 1 set" in kbest("share", "s", "out").output
    kbest("share", "s", "all", "--all")
    kbest("share", "s", "some", "--state", "deferred")
    assert [list(exported(folder)) for folder in ("out", "all", "some")] == [
        ["tied", "open"],
        ["picked", "tied", "open"],
        ["tied"],
    ]
    assert "no set to share" in kbest("share", "s", "none", "--state", "disputed", code=1).output


def test_the_stored_order_says_nothing_of_the_input_order():
    add_sets([{"id": str(n), "candidates": ["x", "y", "z"]} for n in range(300)])
    kbest("share", "s", "out")
    lines = map(json.loads, Path("out/sets.jsonl").read_text().splitlines())
    orders = Counter("".join(candidate["text"] for candidate in line["candidates"]) for line in lines)
    assert len(orders) == 6
    assert max(orders.values()) < 110


@pytest.mark.parametrize("note", [r"Hi\nHeron", r"\u0048eron", "Heron"])
def test_the_text_behind_fields_is_masked_too(note):
    text = f'{{"note": "{note}"}}'
    with Session(add_sets([{"id": "x", "candidates": ["x"]}], "--marker", "heron")) as session:
        candidate = Candidate(text, json.loads(text))
        session.add([IncomingSet(CandidateSet(id="a", candidates=(candidate,)))])
    kbest("share", "s", "out")
    assert "eron" not in everything_in("out")


@pytest.mark.parametrize(
    ("leaky", "place"),
    [
        ({"id": "héron-1", "candidates": ["x"]}, "id"),
        ({"id": "by-zork-7b", "candidates": [{"text": "x", "author": "zork-7b"}]}, "id"),
        ({"id": "b", "language": "heron", "candidates": ["x"]}, "language"),
        ({"id": "b", "candidates": [{"fields": {"team": [4711]}}]}, "fields"),
    ],
)
def test_a_surviving_marker_is_refused_and_leaves_nothing(leaky, place):
    add_sets([{"id": "fine", "candidates": ["x"]}, leaky], "--marker", "heron", "--marker", "4711")
    before = set(Path().iterdir())
    assert f"survives in the {place} of set" in kbest("share", "s", "deep/out", code=1).output
    assert set(Path().iterdir()) == before


def test_a_marker_that_is_a_word_of_the_format_is_no_leak():
    sets = [{"id": "a", "source": SOURCE, "candidates": [due("Friday"), due("Monday")]}]
    add_sets(sets, "--marker", "pass", "--marker", "key", "--marker", "source")
    kbest("share", "s", "out")


def test_a_folder_in_use_is_not_overwritten():
    add_sets([{"id": "a", "candidates": ["x"]}])
    assert "there already" in kbest("share", "s", "s", code=1).output
    Path("empty").mkdir()
    kbest("share", "s", "empty")
    assert list(exported("empty")) == ["a"]


def test_an_empty_folder_is_filled_without_a_write_beside_it():
    """It may be a mounted drive, to which nothing can be renamed from outside."""
    add_sets([{"id": "a", "candidates": ["x", "y"]}])
    Path("drives/usb").mkdir(parents=True)
    os.utime("drives", ns=(0, 0))
    kbest("share", "s", "drives/usb")
    assert Path("drives").stat().st_mtime_ns == 0
    assert not list(Path("drives/usb").glob(".kbest-*"))
    kbest("verify", "drives/usb")


def test_the_copy_takes_no_new_sets():
    add_sets([{"id": "a", "candidates": ["yes", "no"]}])
    kbest("share", "s", "out")
    more = write_sets([{"id": "b", "candidates": ["x"]}])
    assert "blind copy" in kbest("add", more, "-s", "out", code=1).stderr
    with pytest.raises(KbestError, match="blind copy"):
        k_best_guess(session="out")(lambda: "x")()
    assert list(exported("out")) == ["a"]


def test_a_candidate_changed_in_the_copy_is_named():
    add_sets([{"id": "a", "candidates": ["yes", "no"]}])
    kbest("share", "s", "out")
    Path("out/sets.jsonl").write_text(Path("out/sets.jsonl").read_text().replace('"yes"', '"maybe"'))
    assert "was changed" in kbest("verify", "out", code=1).stdout


def test_awkward_sets_look_the_same_in_the_copy():
    kbest("add", (CASES / "awkward.jsonl"), "-s", "s")
    kbest("share", "s", "out", "--all")
    kbest("verify", "out")
    for set_id in exported():
        home, copy = (
            {k: (p.content, p.status) for p in panes(f, set_id) for k in p.keys} for f in ("s", "out")
        )
        assert copy == home
