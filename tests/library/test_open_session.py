import math
import pickle
from pathlib import Path

import pytest

from kbest_tui import KbestError, open_session
from tests.support.cli import exported, write_sets
from tests.support.pipeline import person

SUM = {"id": 1, "brief": "6 times 7?", "meta": {"half": "dev"}, "candidates": ["41", "42"]}
QUOTED = {
    "id": "fan",
    "source": "Fan rattles.",
    "candidates": [{"fields": {"part": part}, "quote": "Fan"} for part in ("Pump", "Fan")],
}


def test_dicts_lists_and_files_are_added_and_the_source_check_runs():
    session = open_session("s")
    added = session.add(SUM, (one for one in [QUOTED]), write_sets([{"id": "file", "candidates": ["a"]}]))
    assert (added.new, session.add([SUM]).unchanged) == (3, 1)
    assert [(o.set, o.state) for o in session.outcomes()] == [
        ("1", "open"),
        ("fan", "picked"),
        ("file", "open"),
    ]
    assert session.outcome("fan").content == {"part": "Fan"}
    assert 1 in session
    assert 2 not in session


def test_a_bad_set_adds_nothing():
    session = open_session("s")
    with pytest.raises(KbestError, match="Set 2: `candidates` is missing"):
        session.add([SUM, {"id": "bad"}])
    assert session.outcomes() == []


def test_reads_are_fresh_and_agree_with_the_export():
    with pickle.loads(pickle.dumps(open_session("s"))) as session:
        session.add(SUM)
        person("1", "pick", "42")
        outcome, row = session.outcome(1), exported()["1"]
    assert (outcome.content, outcome.reviewer, outcome.brief) == ("42", "ann", "6 times 7?")
    assert all(getattr(outcome, name) == value for name, value in row.items() if name != "shown")
    assert session.outcomes("none", "open") == []


def test_only_check_runs_the_sessions_code():
    Path("grade.py").write_text("def grade(candidate, task):\n    return int(candidate.text)\n")
    session = open_session("s")
    session.add(SUM)
    assert session.check(function="grade.py:grade", min_score=42) == {"check-fn": {"pass": 1, "fail": 1}}
    session.add({"id": 2, "candidates": ["43", "44"]})
    assert [outcome.content for outcome in session.outcomes()] == ["42", None]
    session.check(on_tie="best")
    assert session.outcome(2).content == "44"


@pytest.mark.parametrize(
    ("use", "told"),
    [
        (lambda s: s.outcome("absent"), "no set 'absent'"),
        (lambda s: s.outcomes("rejected"), "not a state"),
        (lambda s: s.check(function=len), "FILE.py:NAME"),
        (lambda s: s.check(schema=Path("absent.json")), "no such file"),
        (lambda s: s.check(on_tie="first"), "defer, simplest, best"),
        (lambda s: s.check(command="true", timeout=math.inf), "timeout"),
        (lambda s: s.check(jobs=0), "`jobs` is 0"),
    ],
)
def test_mistakes_are_named_and_change_nothing(use, told):
    session = open_session("s")
    before = Path("s/session.toml").read_text()
    with pytest.raises(KbestError, match=told):
        use(session)
    assert Path("s/session.toml").read_text() == before


def test_a_source_that_nothing_quotes_is_not_left_unchecked_in_silence():
    session = open_session("s")
    Path("any.json").write_text('{"type": "object"}')
    with pytest.warns(UserWarning, match="source check did not run on 1 set"):
        session.add({"id": "a", "source": "Total 5", "candidates": [{"fields": {"total": 9}}]})
    with pytest.warns(UserWarning, match="source check did not run on 1 set"):
        session.check(schema="any.json")
