import json

import pytest

from kbest_tui.model.candidates import Content
from kbest_tui.model.verdicts import Verdict
from kbest_tui.oracles.source import check_source
from kbest_tui.text.matching import Haystack
from tests.support.ruling import rule_by_source
from tests.support.shared import CASES


@pytest.mark.parametrize(
    ("fields", "answer", "quotes", "status", "detail"),
    [
        ({"n": 5, "ok": True, "due": None}, None, ("5 mg",), "pass", "quote found in source"),
        ({"n": [5, "daily"]}, None, ("5 mg", "daily"), "pass", "quotes found in source"),
        ({"n": 5}, None, (), "fail", "no quote"),
        ({"n": 5}, None, (" ",), "fail", "quote is empty"),
        ({"n": 5}, None, ("5 mg", "weekly"), "fail", "quote 2 is not in the source"),
        ({"dose": {"n": 0}}, None, ("5 mg",), "fail", "dose.n is not in the quote"),
        ({"n": "mg daily"}, None, ("5 mg", "daily"), "fail", "n is not in any quote"),
        (None, "daily", ("5 mg",), "fail", "answer is not in the quote"),
    ],
)
def test_verdicts(fields, answer, quotes, status, detail):
    content = Content(fields=fields, answer=answer, quotes=quotes)
    assert check_source(content, Haystack("Take 5 mg daily.")) == Verdict(status, detail)


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("after-emoji", "c1"),
        ("unspaced", "c1"),
        ("inside-a-number", "c2"),
        ("composed-accent", "c1"),
        ("prefix-only", "none-pass"),
        ("partial-extraction", "unchecked"),
        ("decimal-price", "c2"),
        ("curly-apostrophe", "several-pass"),
        ("swapped-alone", "unchecked"),
    ],
)
def test_awkward_cases(name, expected):
    records = map(json.loads, (CASES / "awkward.jsonl").read_bytes().splitlines())
    ruling = rule_by_source(next(record for record in records if record["id"] == name))
    assert (ruling.winner or ruling.reason) == expected
