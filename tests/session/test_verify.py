import json
import shutil
import subprocess
from pathlib import Path

import pytest
from msgspec.structs import replace

from kbest_tui.review.decide import undo
from kbest_tui.session.store import Session
from tests.support.cli import add_sets, kbest

SETS, VERDICTS = Path("s/sets.jsonl"), Path("s/verdicts.jsonl")


def extraction(set_id, *days):
    candidates = [{"fields": {"due": day}, "quotes": [f"by {day}"]} for day in days]
    return {
        "id": set_id,
        "brief": "When?",
        "source": "Oil by Friday, fan by Monday.",
        "candidates": candidates,
    }


def decide(set_id, why, who="ann", folder="s"):
    kbest("decide", folder, set_id, "--pick", "A", "--why", why, "--reviewer", who)


def log_of(who):
    [path] = Path("s/log").glob(f"{who}-*.toml")
    return path


def edit(path, old, new):
    assert old in path.read_text()
    path.write_text(path.read_text().replace(old, new, 1))


def rearrange(path, order):
    events = path.read_text().split("\n[[event]]")[1:]
    path.write_text("".join(f"\n[[event]]{events[position]}" for position in order))


def line_of(path, position):
    return [n for n, line in enumerate(path.read_text().split("\n"), 1) if line == "[[event]]"][position]


def faults():
    return kbest("verify", "s", code=1).stdout.splitlines()


@pytest.fixture(autouse=True)
def _session(isolated):
    days = {"one": ("Friday", "Sunday"), "two": ("Friday", "Monday"), "three": ("Sunday", "Tuesday")}
    add_sets([extraction(name, *pair) for name, pair in days.items()])
    for name in days:
        decide(name, f"because of {name}")


def test_a_sound_session_verifies_with_no_index_and_is_left_as_it_was():
    with Session(Path("s")) as session:
        undo(session, session.snapshot("three").standing.decision)
    decide("one", "second thoughts")
    shutil.rmtree("s/.index")
    before = {path: path.stat().st_mtime_ns for path in [Path("s"), *Path("s").rglob("*")]}
    result = kbest("verify", "s")
    assert result.stdout == ""
    assert "3 sets, 6 verdicts and 8 events, and recomputed 3 decisions" in result.stderr
    assert {path: path.stat().st_mtime_ns for path in [Path("s"), *Path("s").rglob("*")]} == before


@pytest.mark.parametrize("place", ["ann.toml", "log/ann.toml.txt", "log/log/ann.toml"])
def test_a_log_that_nothing_reads_is_named_unless_it_is_a_spare_copy(place):
    stray = Path("s", place)
    stray.parent.mkdir(exist_ok=True)
    shutil.copy(log_of("ann"), stray)
    kbest("verify", "s")
    log_of("ann").unlink()
    assert faults() == [f"{stray}:1: its events do not count. Make it a .toml file directly in log/"]


def test_an_edited_event_is_named_once_even_after_more_work():
    edit(log := log_of("ann"), "because of three", "for no reason")
    decide("two", "later")
    [fault] = faults()
    assert fault.startswith(f"{log}:{line_of(log, 2)}: ")
    assert "'three' was edited" in fault


@pytest.mark.parametrize(
    ("order", "position", "words"),
    [
        ((0, 2), 1, "is missing"),
        ((1, 2), 0, "is missing"),
        ((0, 2, 1), 1, "out of order"),
        ((0, 1, 2, 1), 3, "repeats"),
    ],
)
def test_a_missing_reordered_or_repeated_event_is_named(order, position, words):
    rearrange(log := log_of("ann"), order)
    assert faults()[0].startswith(f"{log}:{line_of(log, position)}: ")
    assert all(words in fault for fault in faults())


def test_a_lost_log_shows_where_another_refers_to_it():
    kbest("decide", "s", "two", "--none", "--why", "no", "--resolve", "--reviewer", "bob")
    log_of("ann").unlink()
    [fault] = faults()
    assert fault.startswith(f"{log_of('bob')}:2: ")
    assert "no log has it" in fault


@pytest.mark.parametrize(
    ("old", "new", "words"),
    [
        ('"due": "Monday"', '"due": "Never"', "sets.jsonl:2: set 'two': candidate 'c2' was changed"),
        ("When?", "Why?", "sets.jsonl:1: set 'one': its brief, source or id was changed"),
        ("Oil by", "Gas by", "sets.jsonl:1: set 'one': its brief, source or id was changed"),
        ('{"id": "three"', '{"id: "three"', "sets.jsonl:3: a line cannot be read"),
    ],
)
def test_a_changed_set_is_named(old, new, words):
    edit(SETS, old, new)
    assert words in faults()[0]


def test_a_missing_candidate_or_set_is_named():
    first, _, third = map(json.loads, SETS.read_text().splitlines())
    gone = first["candidates"].pop()
    SETS.write_text(f"{json.dumps(first)}\n{json.dumps(third)}\n")
    found = "\n".join(faults())
    assert f"on set 'one': candidate {gone['key']} is missing" in found
    assert "on set 'two': the set is missing" in found


def test_an_edited_or_missing_verdict_is_named():
    edit(VERDICTS, '"fail"', '"pass"')
    assert all("say fail, but verdicts.jsonl:2 says pass" in fault for fault in faults())
    VERDICTS.unlink()
    assert all("is missing from verdicts.jsonl" in fault for fault in faults())


def test_a_verdict_that_no_longer_gives_the_decision_is_named():
    edit(VERDICTS, '"pass"', '"pass", "weak": true')
    [fault] = faults()
    assert "they give a deferral (weak-oracle)" in fault


@pytest.mark.parametrize(
    ("change", "words"),
    [
        (lambda d: {"winner": d.shown[1].keys[0]}, "does not follow"),
        (lambda d: {"outcome": "defer"}, "does not follow"),
        (lambda d: {"shown": d.shown[:1]}, "not the ones that it compared"),
        (lambda d: {"shown": d.shown[1:], "by": "judge", "who": "j"}, "winner is not among"),
    ],
)
def test_a_wrong_decision_is_named_though_it_is_properly_sealed(change, words):
    with Session(Path("s")) as session:
        ruling = session.snapshot("one").ruling
        session.record(replace(ruling, **change(ruling)))
    [fault] = faults()
    assert words in fault


def test_decisions_that_later_candidates_oracles_and_policy_outdated_are_no_fault():
    add_sets([extraction("one", "Monday"), extraction("four", "Friday", "Monday, fan")])
    add_sets([extraction("five", "Friday", "Monday.")], "--on-tie", "simplest")
    add_sets([extraction("six", "Friday")], "--on-tie", "defer", "--check", "grep -q Monday {}")
    kbest("verify", "s")


def test_every_cut_through_the_last_event_is_harmless():
    whole = (log := log_of("ann")).read_bytes()
    for size in range(whole.rindex(b"[[event]]") + 1, len(whole) - 1, 7):
        log.write_bytes(whole[:size])
        assert "harmless" in kbest("verify", "s").stdout


def test_events_that_all_lost_their_seals_are_not_taken_for_a_torn_one():
    log_of("ann").write_text(log_of("ann").read_text().replace("digest =", "d ="))
    assert "the last 3 events have lost their seals" in faults()[0]


def test_a_crlf_checkout_verifies():
    for path in [SETS, VERDICTS, Path("s/session.toml"), *Path("s/log").iterdir()]:
        path.write_bytes(path.read_bytes().replace(b"\n", b"\r\n"))
    assert kbest("verify", "s").stdout == ""


def test_a_merge_of_two_clones_verifies_unless_they_disagree_on_a_brief():
    def git(folder, *args):
        identity = ["-c", "user.name=t", "-c", "user.email=t@example.com", "-c", "commit.gpgsign=false"]
        subprocess.run(["git", "-C", folder, *identity, *args], check=True, capture_output=True)

    def commit(*folders):
        for folder in folders:
            git(folder, "add", "-A")
            git(folder, "commit", "-m", "work")

    git("s", "init")
    commit("s")
    git(".", "clone", "s", "t")
    for folder, who, day in (("s", "ann", "Monday"), ("t", "bob", "Tuesday")):
        add_sets(
            [extraction("one", day), extraction("new", "Friday", day), extraction("same", "Friday")],
            folder=folder,
        )
        decide("two", "mine", who, folder)
    commit("s", "t")
    git("s", "pull", "--no-rebase", "../t")
    assert kbest("verify", "s").stdout == ""
    kbest("check", "s")
    assert kbest("verify", "s").stdout == ""

    for folder in "st":
        add_sets([{"id": "clash", "brief": folder, "candidates": ["x"]}], folder=folder)
    commit("s", "t")
    git("s", "pull", "--no-rebase", "../t")
    [fault] = faults()
    assert "set 'clash': an earlier line gives it another brief" in fault
