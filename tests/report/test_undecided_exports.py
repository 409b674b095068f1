"""No export of a set that is still to be decided names an author."""

import pytest

from tests.support.cli import add_sets, exported, kbest
from tests.support.repos import write

NAMES = ("gpt-4o", "claude-3", "ourmodel")


def from_files():
    write("d", {f"{name}.md": f"answer {n}" for n, name in enumerate(NAMES)})
    kbest("add", "d", "-s", "s", "--check", "grep -q [12] {}")


def from_ids_and_meta():
    candidates = [{"id": NAMES[0], "text": "0"}, {"id": NAMES[1], "text": "1"}]
    candidates.append({"id": "run/ourmodel/1", "author": "OurModel", "text": "2"})
    meta = {"topic": "sums", "third": {"model": "ourmodel"}}
    add_sets([{"id": "q", "meta": meta, "candidates": candidates}], "--check", "grep -q [12] {}")


@pytest.mark.parametrize("add", [from_files, from_ids_and_meta])
def test_names_wait_until_the_set_is_settled(add):
    add()
    [set_id] = exported()
    kbest("decide", "s", set_id, "--defer", "--why", "later")
    for form in ("outcomes", "winners", "dpo", "csv", "markdown", "votes"):
        printed = kbest("export", "s", "--as", form).stdout.lower()
        assert not any(name in printed for name in NAMES)
    row = exported()[set_id]
    assert (row["shown"], sorted(row["verdicts"].values())) == ([], ["fail", "pass", "pass"])
    assert row.get("meta") == ({"topic": "sums"} if add is from_ids_and_meta else None)
    kbest("decide", "s", set_id, "--resolve", "--none", "--why", "neither")
    assert all(name in str(exported()[set_id]["shown"]) for name in NAMES)


def test_ids_that_name_nobody_keep_their_verdicts():
    candidates = [{"id": "first", "text": "1", "author": "gpt-4o"}, {"text": "1.5"}]
    add_sets([{"id": "q", "candidates": candidates}], "--check", "true")
    assert exported()["q"]["verdicts"] == {"first": "pass", "c2": "pass"}
