"""Folders that are full, that cannot be written to, or that must not be."""

import os
import resource
import shutil
import signal
import subprocess
import tempfile
from pathlib import Path

import pytest
from msgspec.structs import replace

from kbest_tui.model.errors import KbestError
from tests.support.cli import add_sets, exported, kbest, write_sets
from tests.support.faults import fill, small_disk
from tests.support.sessions import choose, fingerprint, finish, fork, only_log, opened, plain, states, take

LARGE = [{"id": f"big{n}", "candidates": [{"text": "x" * 100_000, "correct": True}]} for n in range(30)]


def decide(name, why="because", code=0):
    return kbest("decide", "s", name, "--none", "--why", why, "--reviewer", "ann", code=code)


def test_a_full_disk_refuses_a_decision_and_takes_it_once_there_is_room():
    with small_disk("s", 1024), opened(plain(3)) as session:
        choose(session, "s0")
        before = only_log().read_bytes()
        fill("s")
        with pytest.raises(KbestError, match="No space left on device: cannot write"):
            choose(session, "s1", why="long " * 200_000)
        assert only_log().read_bytes() == before
        assert states(session) == {"s0": "picked", "s1": "open", "s2": "open"}
        fill("s")
        assert "No space left" in decide("s1", "long " * 200_000, code=1).stderr
        assert exported()["s0"]["state"] == "picked"
        Path("s/.filler").unlink()
        choose(session, "s1")
        assert exported()["s1"]["state"] == "picked"
        kbest("verify", "s")


def test_an_add_that_does_not_fit_leaves_things_as_they_were():
    with small_disk("s", 1024):
        assert "No space left" in kbest("add", write_sets(LARGE), "-s", "s/new", code=1).stderr
        assert list(Path("s").iterdir()) == []
        add_sets(plain(1))
        assert "No space left" in kbest("add", write_sets(LARGE), "-s", "s", code=1).stderr
        assert list(exported()) == ["s0"]
        assert not Path("s/key.jsonl").exists()


@pytest.mark.parametrize("kilobytes", [4, 64, 200])
def test_no_room_for_the_index_stops_nothing(kilobytes):
    Path("s").mkdir()
    with small_disk("s/.index", kilobytes):
        add_sets(plain(50))
        for n in range(5):
            decide(f"s{n}")
        assert [row["state"] for row in exported().values()] == ["none"] * 5 + ["open"] * 45
    assert len(Path("s/sets.jsonl").read_text().splitlines()) == 50
    assert sum(log.read_text().count("[[event]]") for log in Path("s/log").iterdir()) == 5


def test_a_full_temporary_folder_stops_only_a_large_add(monkeypatch):
    with small_disk("tmp", 16):
        fill("tmp")
        monkeypatch.setattr(tempfile, "tempdir", "tmp")
        assert "Set TMPDIR" in kbest("add", write_sets(LARGE), "-s", "s", code=1).stderr
        assert not Path("s").exists()
        add_sets(plain(2))
        decide("s0")


def test_a_limit_on_file_size_is_a_full_disk_too():
    def limited():
        signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
        resource.setrlimit(resource.RLIMIT_FSIZE, (2000, 2000))
        decide("s0")
        assert "File too large: cannot write" in decide("s1", "long " * 400, code=1).stderr
        decide("s2")

    take(plain(3))
    finish(fork(limited))
    assert [row["state"] for row in exported().values()] == ["none", "open", "none"]
    kbest("verify", "s")


@pytest.mark.parametrize("index", ["level", "behind", "missing"])
def test_a_folder_that_cannot_be_written_to(index, monkeypatch):
    def use():
        assert exported()["s0"]["state"] == "none"
        assert "yes 1" in kbest("show", "s", "s1").stdout
        assert "because" in kbest("replay", "s", "--text").stdout
        kbest("verify", "s")

    def as_nobody():
        if os.getuid() == 0:
            os.setgid(65534)
            os.setuid(65534)
        use()
        assert "Permission denied: cannot write" in decide("s1", code=1).stderr
        assert "Permission denied: cannot write" in kbest("add", "more.jsonl", "-s", "s", code=1).stderr

    with tempfile.TemporaryDirectory() as home:  # pytest's own folders let nobody else in
        monkeypatch.chdir(home)
        add_sets(plain(2))
        write_sets(plain(3), "more.jsonl")
        decide("s0")
        use()  # It also loads the code, which the other user may have no right to read.
        if index == "behind":
            only_log().write_text(only_log().read_text() + "\n")
        elif index == "missing":
            shutil.rmtree("s/.index")
        subprocess.run(["chmod", "-R", "a=rX", home], check=True)
        before = fingerprint()
        finish(fork(as_nobody))
        assert fingerprint() == before


def die_with_it_open():
    session = opened()
    choose(session, "s1", "bob", "defer")
    os._exit(0)


BEFOREHAND = {
    "closed": lambda: None,
    "no index": lambda: shutil.rmtree("s/.index"),
    "corrupt index": lambda: next(Path("s/.index").iterdir()).write_bytes(b"x" * 9000),
    "torn log": lambda: only_log().write_text(only_log().read_text() + "\n[[event]]\nkind ="),
    "killed writer": lambda: finish(fork(die_with_it_open)),
}


@pytest.mark.parametrize("beforehand", BEFOREHAND)
def test_reading_only_changes_no_byte_and_no_time(beforehand):
    with opened(plain(2)) as session:
        made = choose(session, "s0")
    BEFOREHAND[beforehand]()
    before = fingerprint()
    with opened(read_only=True) as session:
        assert states(session)["s0"] == "picked"
        assert states(session)["s1"] == ("deferred" if beforehand == "killed writer" else "open")
        session.mark_checked(["s0"], "stamp")
        for write in (lambda: session.record(made), lambda: session.configure(lambda s: replace(s, seed=""))):
            with pytest.raises(KbestError, match="reading only"):
                write()
    assert fingerprint() == before


def test_a_reader_follows_what_others_write():
    take(plain(3))
    with opened(read_only=True) as session:
        for n in range(3):
            decide(f"s{n}")
            assert session.refresh()
            assert list(states(session).values()) == ["none"] * (n + 1) + ["open"] * (2 - n)
