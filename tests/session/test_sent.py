"""A session folder that someone else made, with links and files that are not what they seem."""

import os
import shutil
from contextlib import suppress
from pathlib import Path

import pytest

from kbest_tui.model.errors import KbestError
from kbest_tui.session.declare import SettingsUpdate
from tests.support.cli import add_sets, exported, kbest, write_sets
from tests.support.repos import contents, write
from tests.support.sessions import choose, only_log, opened, plain

DOTS = "a." * 20_000 + "a = 1\n"


@pytest.fixture(autouse=True)
def session_and_notes(isolated):
    with opened(plain(2)) as session:
        choose(session, "s0")
    write("mine", {"notes.txt": "my notes\n"})


def link(name, target):
    path = Path(name)
    shutil.rmtree(path, ignore_errors=True)
    path.unlink(missing_ok=True)
    path.symlink_to(Path(target).absolute())


@pytest.mark.parametrize("target", ["mine/notes.txt", "mine/new", "mine"])
@pytest.mark.parametrize(
    "name",
    [
        *(".session.toml.draft", "sets.jsonl", "sets.jsonl.torn", "verdicts.jsonl", "key.jsonl"),
        *("log", "LOG", "LOG.torn", ".index", "INDEX", "INDEX-wal", "INDEX-shm", "INDEX-journal"),
    ],
)
def test_no_write_follows_a_link(name, target):
    [index] = Path("s/.index").glob("*.sqlite")
    log, before = only_log(), contents("mine")
    for torn, text in ((log, "[[event]]\nki"), (Path("s/sets.jsonl"), '{"id"')):
        torn.write_text(torn.read_text() + text)
    link(f"s/{name}".replace("s/LOG", str(log)).replace("s/INDEX", str(index)), target)
    labelled = write_sets([{"id": "new", "candidates": [{"text": "x", "correct": True}]}])
    for command in (
        ["decide", "s", "s1", "--none", "--why", "x", "--reviewer", "ann"],
        ["add", labelled, "-s", "s", "--marker", "acme", "--check", "true"],
    ):
        with suppress(AssertionError):  # It may refuse.
            kbest(*command)
    assert contents("mine") == before


def test_a_link_is_named_in_the_refusal():
    shutil.move("s/sets.jsonl", "mine")
    link("s/sets.jsonl", "mine/sets.jsonl")
    assert exported()["s0"]["state"] == "picked"
    assert "sets.jsonl is a link" in kbest("add", write_sets(plain(3)), "-s", "s", code=1).stderr


def test_linked_settings_are_replaced_and_not_written_through():
    shutil.move("s/session.toml", "mine")
    link("s/session.toml", "mine/session.toml")
    before = contents("mine")
    with opened() as session:
        session.configure(SettingsUpdate(markers=("acme",)).apply)
    assert contents("mine") == before
    assert "acme" in Path("s/session.toml").read_text()


def test_a_session_may_itself_be_reached_through_a_link():
    link("here", "s")
    add_sets(plain(3), folder="here")
    assert len(exported()) == 3


def test_a_pipe_in_place_of_a_file_is_refused():
    os.mkfifo("s/verdicts.jsonl")
    with pytest.raises(KbestError, match="not a plain file"):
        opened()


def test_a_key_with_many_dots_is_refused_in_settings_and_left_out_of_a_log():
    only_log().write_text(only_log().read_text().replace("who = ", f"{DOTS}who = "))
    assert "nested more than" in kbest("show", "s").stderr
    Path("config.toml").write_text(DOTS)
    assert "nested more than" in kbest("check", "s", "--config", "config.toml", code=1).stderr
    Path("s/session.toml").write_text(DOTS)
    assert "nested more than" in kbest("show", "s", code=1).stderr
