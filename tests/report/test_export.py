import csv
import io
import json
import os
import pty
import subprocess
from pathlib import Path

import pytest
from markdown_it import MarkdownIt

from kbest_tui.model.events import Reveal
from kbest_tui.review.decide import undo, view_of
from kbest_tui.session.store import Session
from tests.support.cli import KBEST, add_sets, kbest, write_sets
from tests.support.reporting import notes, say, session_of
from tests.support.shared import CASES

PATCH = "--- a/f\n+++ b/f\n@@ -1 +1 @@\n-a\n+b\n"


def rows(*flags):
    return [json.loads(line) for line in kbest("export", "s", *flags).stdout.split("\n")[:-1]]


def cells():
    data = kbest("export", "s", "--as", "csv").stdout_bytes
    return {row["set"]: row for row in csv.DictReader(io.StringIO(data.decode("utf-8-sig"), newline=""))}


def won_by(*texts):
    """A set for each text, which wins it."""
    sets = [{"id": f"s{n}", "candidates": [text, "rival"]} for n, text in enumerate(texts)]
    with session_of(sets) as session:
        for one in sets:
            say(session, one["id"], "ann", "c1")


def test_sets_are_chosen_by_name_state_and_decider():
    with session_of(notes()) as session:
        say(session, "d06", "ann", "c2")
    assert [row["set"] for row in rows("h01", "d05", "h01")] == ["h01", "d05"]
    assert [row["set"] for row in rows("h01", "d05", "--state", "deferred")] == ["d05"]
    assert [row["set"] for row in rows("--by", "person")] == ["d06"]
    refused = kbest("export", "s", "d01", "nope", "--as", "csv", code=1)
    assert (refused.stdout, "no set 'nope'" in refused.stderr) == ("", True)


def test_winners_of_plain_sets():
    add_sets(notes())
    winners, first = rows("--as", "winners"), notes()[0]["candidates"][0]
    assert len(winners) == 15
    assert winners[0] == {
        "set": "d01",
        "winner": "c1",
        "content": first["fields"],
        "quotes": first["quotes"],
        "meta": {"half": "development"},
    }
    assert "9 sets of 24 had no winner" in kbest("export", "s", "--as", "winners").stderr


def harness_session(records):
    kbest("add", write_sets(records), "-s", "s")
    with Session(Path("s")) as session:
        say(session, "t/0", "ann", session.set("t/0").candidates[0].id)


def test_winners_as_swe_bench_reads_them():
    harness_session(
        {
            "instance_id": f"t/{n}",
            "model_name_or_path": model,
            "model_patch": PATCH.replace("+b\n", f"+{model}\n"),
        }
        for n in range(2)
        for model in "bc"
    )
    assert rows("--as", "winners") == [
        {"instance_id": "t/0", "model_name_or_path": "kbest", "model_patch": PATCH}
    ]


def test_winners_as_humaneval_reads_them_leave_no_problem_unattempted():
    harness_session({"task_id": f"t/{n}", "completion": text} for n in range(2) for text in (" 1\n", " 2\n"))
    expected = [{"task_id": "t/0", "completion": " 1\n"}, {"task_id": "t/1", "completion": ""}]
    assert rows("--as", "winners") == expected


def test_dpo_has_a_pair_for_each_different_loser_of_a_standing_pick():
    texts = ["win", "win\n", "lose", "lose ", "other"]
    sets = [{"id": name, "brief": name, "source": "S", "candidates": texts} for name in "abcde"]
    with session_of([*sets, *notes()[:1]]) as session:
        say(session, "a", "ann", "c1")
        say(session, "b", "ann", "equal")
        undo(session, say(session, "c", "ann", "c1"))
        say(session, "d", "ann", "c1")
        say(session, "d", "bo", "c3")
    assert rows("--as", "dpo") == [
        {"set": "a", "prompt": "a\n\nS\n\n", "chosen": "win", "rejected": r} for r in ("lose", "other")
    ]
    by_rule = rows("--as", "dpo", "--by", "rule")
    assert [json.loads(pair["rejected"]) for pair in by_rule] == [
        c["fields"] for c in notes()[0]["candidates"][1:]
    ]
    assert "--by rule" in kbest("export", "s", "d01", "--as", "dpo").stderr


def test_no_csv_cell_is_a_formula():
    formulas = ["=1+1", "@SUM(A1)", "+A1", "-A1", " \n=1", "\tx", "＝1"]
    won_by(*formulas, "-5", 'a,"b";=1\r\nseñor', "cut off \ud83d", "🚀" * 20_000)
    contents = [row["content"] for row in cells().values()]
    assert contents[:-1] == [*(f"'{text}" for text in formulas), "-5", 'a,"b";=1\r\nseñor', "cut off \\ud83d"]
    assert contents[-1] == "🚀" * 16_000 + " [cut to fit a cell]"


def test_an_id_or_a_rationale_is_no_formula_either():
    with session_of([{"id": "=id", "candidates": ["a", "b"]}]) as session:
        say(session, "=id", "@ann", "c1", why="-why")
    assert [cells()["'=id"][name] for name in ("reviewer", "rationale")] == ["'@ann", "'-why"]


@pytest.mark.parametrize(
    ("candidate", "data"),
    [
        ("\x1b[2J\r\né", b"\x1b[2J\r\n\xc3\xa9"),
        ({"patch": PATCH.replace("+b\n", "+\udce9\n")}, PATCH.encode().replace(b"+b\n", b"+\xe9\n")),
        ({"fields": {"a": "é"}}, '{"a": "é"}'.encode()),
        ("cut \ud83d", b"cut \xed\xa0\xbd"),
    ],
)
def test_content_is_the_winners_bytes_and_nothing_else(candidate, data):
    won_by(candidate)
    assert kbest("export", "s", "--as", "content").stdout_bytes == data


def test_content_needs_one_set_with_a_winner():
    add_sets(notes())
    assert kbest("export", "s", "d05", "--as", "content", code=3).stdout == ""
    assert kbest("export", "s", "d01", "--as", "content", "--by", "person", code=3).stdout == ""
    assert "Name one SET" in kbest("export", "s", "--as", "content", code=1).stderr


@pytest.mark.parametrize("form", ["outcomes", "csv", "content"])
def test_nothing_acts_on_a_terminal(form):
    won_by("\x1b]0;title\x07\x9b2J\u202ered")
    ours, theirs = pty.openpty()
    subprocess.run([*KBEST, "export", "s", "--as", form], stdout=theirs, check=True, timeout=60)
    shown = os.read(ours, 10_000).decode()
    os.close(ours)
    os.close(theirs)
    assert "title" in shown
    assert not set(shown) & set("\x1b\x07\x9b\u202e")


def test_every_awkward_set_exports_in_every_form():
    kbest("add", (CASES / "awkward.jsonl"), "-s", "s")
    with Session(Path("s")) as session:
        originals = {snapshot.set.id: snapshot.set.candidates[0].original for snapshot in session.snapshots()}
        for set_id in originals:
            say(session, set_id, "ann", "c1", why="a\u2028b\x1b")
    assert {row["set"]: row["content"] for row in rows("--as", "winners")} == originals
    assert len(cells()) == len(originals)
    assert all(pair["prompt"].strip() for pair in rows("--as", "dpo"))
    assert "gave no pair, for want of a brief" in kbest("export", "s", "--as", "dpo").stderr
    assert kbest("export", "s", "--as", "markdown").stdout.count("## Set ") == len(originals)


SIGNED = [
    {"id": "from-birch", "author": "birch-7b", "text": "I am birch-7b.\n```\n</details><img src=x> @team"},
    {"id": "from-cedar", "author": "cedar-2", "patch": PATCH},
]


def test_markdown_tells_the_story_by_the_deciders_labels_and_keeps_text_as_text():
    with session_of([{"id": "a|<b>", "brief": "Fix #1, @team", "candidates": SIGNED}]) as session:
        decision = say(session, "a|<b>", "ann", "from-cedar", why="Shorter than birch-7b's\n<script>")
        label = next(
            p.label for p in view_of(session.snapshot("a|<b>"), "ann").panes if decision.winner in p.keys
        )
    page = kbest("export", "s", "--as", "markdown", "--reviewer", "bo").stdout
    assert f"**Candidate {label} won**, picked from 2 candidates by the reviewer `ann`." in page
    assert "1 file, +1 −1" in page
    assert "birch" not in page
    assert "cedar" not in page
    tokens = MarkdownIt("commonmark").enable("table").parse(page)
    parts = [part for token in tokens for part in token.children or ()]
    assert not [
        p for p in parts if p.type == "html_inline" or (p.type == "text" and set(p.content) & set("@#"))
    ]
    assert sum(token.type == "html_block" for token in tokens) == 2
    assert [token.info for token in tokens if token.type == "fence"] == ["diff", "text"]


@pytest.mark.parametrize(("named", "revealed"), [((), ""), (("done", "waiting"), "done")])
def test_markdown_names_authors_only_of_decided_sets_and_logs_it(named, revealed):
    waiting = {"id": "waiting", "candidates": [{"author": "dogwood-1", "text": "I am dogwood-1"}, "x"]}
    with session_of([{"id": "done", "candidates": SIGNED}, waiting]) as session:
        say(session, "done", "ann", "from-cedar")
        page = kbest("export", "s", *named, "--as", "markdown", "--authors").stdout
        session.refresh()
        events = map(session.event, session.timeline())
        assert [event.set for event in events if isinstance(event, Reveal)] == [revealed]
    assert "`cedar-2`" in page
    assert "I am birch-7b." in page
    assert "dogwood" not in page
    kbest("export", "s", "--authors", code=2)


def test_winners_from_evalplus_are_whole_solutions():
    rows = [{"task_id": "HumanEval/0", "solution": "def f(): return 1"}] * 2
    kbest("add", write_sets(rows, "samples.jsonl"), "-s", "s")
    kbest("decide", "s", "HumanEval/0", "--pick", "A", "--why", "the only one")
    assert json.loads(kbest("export", "s", "--as", "winners").stdout) == rows[0]
