"""Rankings of scripted votes, through the command line."""

import csv
import json
from pathlib import Path
from shutil import copytree
from statistics import correlation

import pytest

from kbest_tui import open_session
from kbest_tui.model.events import Decision, Reveal
from kbest_tui.review.chosen import chosen
from kbest_tui.review.decide import Choice, decide, view_of
from tests.support.cli import add_sets, kbest
from tests.support.reporting import advise, key_of, measured, printed, say, session_of
from tests.support.screen import Screen
from tests.support.shared import shared


def sets_of(*matches):
    return [
        {
            "id": f"q{n}",
            "candidates": [
                {"id": name, "author": name, "text": f"by {n}{at}"} for at, name in enumerate(names)
            ],
        }
        for n, names in enumerate(matches)
    ]


def vote(matches, **reviewers):
    with session_of(sets_of(*matches)) as session:
        for who, picks in reviewers.items():
            for n, pick in enumerate(picks):
                say(session, f"q{n}", who, pick)


def ranked(*flags, folder="s"):
    return measured("--authors", *flags, folder=folder)["authors"]


def order(authors):
    return [one["author"] for one in authors["ranking"]]


def results(authors):
    return {(p["a"], p["b"]): (p["wins"], p["ties"], p["losses"]) for p in authors["pairs"]}


def votes_exported(*flags):
    return [json.loads(line) for line in kbest("export", "s", "--as", "votes", *flags).stdout.splitlines()]


def test_meeting_a_weak_model_does_not_lift_the_loser_of_a_head_to_head():
    picks = ["alpha"] * 39 + ["beta"] * 21 + ["beta"] * 95 + ["weak"] * 5
    vote([("alpha", "beta")] * 60 + [("beta", "weak")] * 100, ann=picks)
    authors = ranked()
    assert order(authors) == ["alpha", "beta", "weak"]
    assert results(authors) == {("alpha", "beta"): (39, 0, 21), ("beta", "weak"): (95, 0, 5)}
    assert (authors["too_close_to_call"], authors["contenders"]) == (True, ["alpha", "beta"])


def test_ties_are_votes():
    vote([("alpha", "beta")] * 100, ann=["alpha"] * 6 + ["equal"] * 94)
    authors = ranked()
    assert results(authors) == {("alpha", "beta"): (6, 94, 0)}
    assert (authors["ranking"][0]["rate"], authors["too_close_to_call"]) == (0.06, True)


def test_each_side_of_a_dispute_is_a_vote():
    picks = {
        who: ["beta" if n % 3 == k or n >= 30 else "alpha" for n in range(38)] for k, who in enumerate("xyz")
    }
    vote([("alpha", "beta")] * 38, **picks)
    assert results(ranked()) == {("alpha", "beta"): (60, 0, 54)}


def test_many_votes_on_a_few_sets_make_nothing_certain():
    vote([("alpha", "beta", "gamma")] * 3, **{f"r{n}": ["alpha"] * 3 for n in range(20)})
    assert ranked()["too_close_to_call"] is True


def test_a_lead_is_certain_through_a_model_that_both_have_met():
    vote([("alpha", "beta")] * 20 + [("beta", "gamma")] * 20, ann=["alpha"] * 20 + ["beta"] * 20)
    authors = ranked()
    assert (authors["leader"], authors["too_close_to_call"]) == ("alpha", False)


def test_models_that_have_not_met_are_not_compared():
    vote([("alpha", "beta")] * 20 + [("gamma", "delta")] * 15, ann=["alpha"] * 20 + ["gamma"] * 15)
    authors = ranked()
    assert (authors["leader"], authors["groups"]) == (None, [["alpha", "beta"], ["gamma", "delta"]])
    assert "2 groups that have not met" in printed("--authors")
    assert "| alpha vs beta |" in kbest("report", "s", "--authors", "--markdown").stdout


def test_checks_count_where_nobody_voted_and_judges_only_when_asked():
    sets = sets_of(*[("alpha", "beta")] * 4)
    for one in sets[:2]:
        for candidate, status in zip(one["candidates"], ("fail", "pass"), strict=True):
            candidate["checks"] = [{"name": "tests", "status": status}]
    with session_of(sets, "--trust", "tests") as session:
        say(session, "q0", "ann", "alpha")
        say(session, "q2", "ann", "alpha")
        advise(session, "q3", "j", "beta")
    assert ranked()["by"] == {"person": 2, "rule": 1}
    assert results(ranked()) == {("alpha", "beta"): (2, 0, 1)}
    assert results(ranked("--by", "rule")) == {("beta", "alpha"): (2, 0, 0)}
    assert results(ranked("--by", "judge")) == {("beta", "alpha"): (1, 0, 0)}


def test_a_reviewer_has_one_vote_on_a_set():
    with session_of(sets_of(("alpha", "beta"))) as session:
        for who, pick, job in [
            ("ann", "beta", "review"),
            ("ann", "alpha", "review"),
            ("bob", "beta", "review"),
        ]:
            say(session, "q0", who, pick, job)
        say(session, "q0", "ann", "defer", "resolve")
        assert results(ranked()) == {("alpha", "beta"): (1, 0, 1)}
        say(session, "q0", "ann", "beta", "resolve")
        assert results(ranked()) == {("beta", "alpha"): (2, 0, 0)}


def pick_among(session, winner, unseen=(), pair_picks=()):
    snapshot = session.snapshot("q0")
    view = view_of(snapshot, "ann")

    def labels(names):
        return tuple(view.label_of(key_of(snapshot, name)) for name in names)

    choice = Choice(
        "pick", *labels(winner), False, "scripted", 0, labels(unseen), tuple(map(labels, pair_picks))
    )
    decide(session, snapshot, view, "ann", choice, "review")


def test_a_pick_beats_only_the_panes_that_were_seen():
    with session_of([one | {"brief": "Choose."} for one in sets_of("abcdefghij")]) as session:
        pick_among(session, "a", unseen="ghij")
    assert results(ranked()) == {("a", loser): (1, 0, 0) for loser in "bcdef"}
    assert kbest("export", "s", "--as", "dpo").stdout.count("\n") == 5


def test_each_pick_between_two_is_one_vote():
    with session_of(sets_of("abcd")) as session:
        pick_among(session, "c", pair_picks=["ab", "ca", "cd"])
    assert results(ranked()) == {("a", "b"): (1, 0, 0), ("c", "a"): (1, 0, 0), ("c", "d"): (1, 0, 0)}


@pytest.mark.parametrize(("keys", "tied"), [("-1-1=", 2), ("-1+=", 4)])
def test_equally_good_is_said_only_of_the_panes_left_standing(keys, tied):
    add_sets(sets_of("wxyz"), "--optional-rationale")
    Screen().keys(f"{keys}<enter>")
    counts = sorted((one["wins"], one["ties"], one["losses"]) for one in ranked()["ranking"])
    assert counts == ([(0, 1, 0)] * 4 if tied == 4 else [(0, 0, 1)] * 2 + [(1, 0, 0)] * 2)
    with session_of(sets_of("wxyz")) as session:
        assert chosen(session.snapshot("q0")).author in order(ranked())[:tied]


@pytest.mark.parametrize(("overrule", "expected"), [(False, {("x", "y"): (1, 0, 0)}), (True, {})])
def test_a_pane_that_an_answer_struck_out_loses(overrule, expected):
    totals = [{"author": name, "fields": {"total": total}} for name, total in (("x", 1), ("y", 2), ("z", 3))]
    add_sets([{"id": "q", "candidates": totals if overrule else totals[:2]}])
    item = next(iter(open_session("s").queue(until_ranked=True)))
    if overrule:
        item.answer("none")
        item.pick("A", "scripted")
    else:
        item.answer(item.question.options.index("1"))
        item.pick(item.panes[0].label)
    assert results(ranked()) == expected


def test_an_empty_answer_is_not_among_the_equally_good():
    texts = {"x": "Tea.", "y": "Coffee.", "z": ""}
    add_sets([{"id": "q", "candidates": [{"author": a, "text": text} for a, text in texts.items()]}])
    Screen().keys("=scripted<enter>")
    assert results(ranked()) == {("x", "y"): (0, 1, 0), ("x", "z"): (1, 0, 0), ("y", "z"): (1, 0, 0)}


def test_equally_good_beside_a_pair_says_that_it_means_all():
    add_sets(sets_of("wxyz"))
    assert "Equally good (all 3, not only these two)" in Screen().keys("t1=").text


def test_the_first_of_two_that_pass_does_not_beat_the_second():
    [one] = sets_of("xyz")
    for candidate, status in zip(one["candidates"], ("pass", "pass", "fail"), strict=True):
        candidate["checks"] = [{"name": "tests", "status": status}]
    with session_of([one], "--trust", "tests") as session:
        snapshot = session.snapshot("q0")
        view = view_of(snapshot, "ann")
        winner = key_of(snapshot, "x")
        facts = {"set": "q0", "compared": view.compared, "shown": view.shown, "rationale": "scripted"}
        session.record(
            Decision(who="rule", by="rule", outcome="pick", winner=winner, on_tie="first", **facts)
        )
    assert results(ranked()) == {("x", "y"): (0, 1, 0), ("x", "z"): (1, 0, 0), ("y", "z"): (1, 0, 0)}


def test_the_same_answer_from_all_is_a_win_for_none():
    with session_of([{"id": "q0", "candidates": [{"id": n, "author": n, "text": "42"} for n in "xy"]}]) as s:
        say(s, "q0", "ann", "x")
    assert [(one["wins"], one["ties"], one["rate"]) for one in ranked()["ranking"]] == [(0, 1, 0)] * 2


def test_no_leader_is_named_while_an_author_has_no_vote():
    vote([("alpha", "beta")] * 20 + [("beta", "gamma")], ann=["alpha"] * 20)
    authors = ranked()
    assert (authors["leader"], authors["too_close_to_call"]) == (None, True)
    assert (authors["contenders"], authors["unranked"]) == (["alpha", "gamma"], ["gamma"])
    assert "no vote yet on gamma" in printed("--authors")


def test_a_set_that_several_sessions_hold_is_one_set():
    matches = [("alpha", "beta")] * 5
    vote(matches, ann=["alpha"] * 5)
    copytree("s", "copy")
    assert ranked("copy") == ranked()
    for folder in "tu":
        add_sets(sets_of(*matches), folder=folder)
        for item in open_session(folder).queue(reviewer=folder):
            item.pick(min(item.panes, key=lambda pane: pane.text).label, "scripted")
    authors = ranked("t", "u", "copy")
    assert (authors["votes"], authors["sets"], authors["leader"]) == (15, 5, None)


def test_exported_votes_are_a_reveal_and_rank_as_the_session_does():
    vote([("alpha", "beta", "gamma")] * 5, ann=["alpha", "beta", "equal", "none", "defer"], bob=["alpha"])
    rows = votes_exported("--reviewer", "cy")
    assert {tuple(row) for row in rows} == {("set", "reviewer", "model_a", "model_b", "winner")}
    assert [row["winner"] for row in rows if row["set"] > "q1"] == ["tie"] * 3 + ["tie (bothbad)"] * 3
    with session_of(sets_of(("alpha", "beta", "gamma"))) as session:
        assert [(type(event), event.who) for event in session.events_of("")] == [(Reveal, "cy")]
    Path("votes.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows))
    from_file, from_session = ranked(folder="votes.jsonl"), ranked()
    assert from_file["pairs"] == from_session["pairs"]
    for name in ("strength", "strength_low"):
        expected = [one[name] for one in from_session["ranking"]]
        assert [one[name] for one in from_file["ranking"]] == pytest.approx(expected)


def test_several_sessions_are_read_as_one():
    vote([("alpha", "beta")], ann=["alpha"])
    add_sets(sets_of(("alpha", "beta")), folder="t")
    kbest("decide", "t", "q0", "--equal", "--why", "scripted")
    report = measured("t", "./s", "--authors")
    assert (report["sets"], results(report["authors"])) == (2, {("alpha", "beta"): (1, 1, 0)})


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("arena.csv", "Model A;Model B;Winner\nx;y;model_a\n\ny;x;Model B\nx;y;tie (bothbad)\nx;x;model_a\n"),
        (
            "llmfao.csv",
            "id,prompt,worker,winner,left,right\n0,8,1,left,x,y\n1,8,2,right,y,x\n2,9,1,tie,x,y\n",
        ),
        ("named.tsv", "model_a\tmodel_b\twinner\nｘ\ty\xa0\tx\ny\tx\tx\ny\tx\tdraw\n"),
        (
            "flags.csv",
            "model_a,model_b,winner_model_a,winner_model_b,winner_tie\nx,y,1,0,0\ny,x,0,1,0\nx,y,0,0,1",
        ),
        ("mt-bench.csv", "model_a,model_b,winner\nx,y,X\ny,x,model_b\nx,y,tie (inconsistent)\n"),
        ("panda.json", '[{"idx": 0, "cmp_key": "y_x", "annotator1": 2, "annotator2": 2.0, "annotator3": 0}]'),
    ],
)
def test_a_file_of_votes_is_ranked_with_no_session(name, text):
    Path(name).write_text(text)
    assert results(measured(folder=name)["authors"]) == {("x", "y"): (2, 1, 0)}


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("model_a,model_b,winner\nx,y,model_a\nx,y,maybe\n", "line 3: the winner is 'maybe'"),
        ("model_a,model_b,winner\nb,a,a\n", "could be a side or a model"),
        ("model_a,model_b,winner\nx,,tie\n", "name is empty"),
        ("prompt,answer\nx,y\n", "neither a session nor a file of votes"),
        ("model_a,model_b,winner\nx,y,tie\nX,y,tie\n", "'X' and 'x' differ only in case"),
        ("cmp_key,annotator1\na_1_b,1\n", "does not split"),
    ],
)
def test_a_vote_that_cannot_be_read_is_refused(text, cause):
    Path("votes.csv").write_text(text)
    assert cause in kbest("report", "votes.csv", code=1).stderr


def test_strengths_on_llmfao_agree_with_evalica():
    file = shared("data/llmfao/crowd-comparisons.csv")
    import evalica

    rows = list(csv.DictReader(file.read_text().splitlines()))
    winners = {"left": evalica.Winner.X, "right": evalica.Winner.Y, "tie": evalica.Winner.Draw}
    sides = ([row[side] for row in rows] for side in ("left", "right"))
    scores = evalica.bradley_terry(*sides, [winners[row["winner"]] for row in rows]).scores
    ours, theirs = order(ranked(folder=file)), list(scores.sort_values(ascending=False).index)
    assert ours[:3] == ["GPT 4", "Platypus-2 Instruct (70B)", "command"]
    assert correlation(range(len(ours)), [theirs.index(name) for name in ours]) > 0.999


def test_the_report_leaves_out_what_has_nothing_to_say():
    sets = sets_of(*[("alpha", "beta")] * 2)
    for candidate in (candidate for one in sets for candidate in one["candidates"]):
        candidate |= {"correct": True, "checks": [{"name": "tests", "status": "pass"}]}
    with session_of(sets, "--trust", "tests") as session:
        assert "Review" not in printed()
        say(session, "q0", "ann", 1)
        say(session, "q1", "ann", 1)
    assert "People made 2 decisions" in printed()
    assert not [word for word in ("position", "score") if word in printed()]


def test_a_vote_compares_only_authors_with_equally_many_candidates():
    authors = ["many"] * 4 + ["more"] * 4 + ["one"]
    candidates = [{"id": f"c{n}", "author": name, "text": f"by {n}"} for n, name in enumerate(authors)]
    with session_of([{"id": f"q{n}", "candidates": candidates} for n in range(3)]) as session:
        for n, pick in enumerate(["c0", "c1", "c8"]):
            say(session, f"q{n}", "ann", pick)
            advise(session, f"q{n}", "j", pick)
    for voter in ("person", "judge"):
        authors = ranked("--by", voter)
        assert results(authors) == {("many", "more"): (2, 0, 0)}
        assert (authors["unranked"], authors["uneven_sets"]) == (["one"], 3)
    assert len(votes_exported()) == 2
    assert "In 3 sets, one author has more candidates" in printed("--authors")


@pytest.mark.parametrize("column", ["question", "Task ID", "prompt_id", "query", "input"])
def test_a_files_votes_on_one_task_are_one_set(column):
    rows = "".join(f"{n},7,x,y,model_a\n" for n in range(30))
    Path("votes.csv").write_text(f"id,{column},model_a,model_b,winner\n{rows}")
    authors = ranked(folder="votes.csv")
    assert (authors["votes"], authors["sets"], authors["leader"]) == (30, 1, None)
