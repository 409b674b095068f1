"""A session beside forks, signals and other processes that hold its lock."""

import itertools
import multiprocessing
import os
import signal
import subprocess
import sys
import threading
from pathlib import Path

import pytest

from kbest_tui import Task, candidate_index, k_best_guess, open_session
from kbest_tui.model.events import Peek
from kbest_tui.session.lock import Lock, SessionBusy
from tests.support.cli import add_sets, exported, kbest, write_sets
from tests.support.processes import ENDINGS, running, wait_until
from tests.support.sessions import choose, events, finish, fork, only_log, opened, plain, seal, states, take


def test_forking_beside_a_decorated_call_hangs_nothing():
    @k_best_guess(k=2, check=len, task=lambda name: Task(name, "Say it."), session="s")
    def call(name):
        return "x" * (1 + candidate_index())

    def keep_calling():
        for number in itertools.takewhile(lambda _: not stop.is_set(), itertools.count()):
            call(f"thread {number}")

    call("first")
    stop = threading.Event()
    thread = threading.Thread(target=keep_calling, daemon=True)
    thread.start()
    try:
        for number in range(25):
            child = multiprocessing.get_context("fork").Process(target=call, args=[f"child {number}"])
            child.start()
            child.join(60)
            code = child.exitcode
            child.kill()
            assert code == 0
    finally:
        stop.set()
        thread.join()
    assert (
        sum(name.startswith("child") and row["state"] == "picked" for name, row in exported().items()) == 25
    )
    kbest("verify", "s")


def test_a_forked_child_does_not_keep_the_lock_of_a_killed_parent():
    def die_holding_it():
        with Lock(Path("s"))():
            fork(lambda: (os.close(writing), os.read(reading, 1)))
            os._exit(0)

    take(plain(1))
    reading, writing = os.pipe()
    try:
        finish(fork(die_holding_it))
        lock = Lock(Path("s"))
        lock.patience = 30
        with lock():
            assert list(Path("s").glob("*.jsonl")) == [Path("s/sets.jsonl")]
    finally:
        os.close(writing)
        os.close(reading)


def test_a_writer_with_little_patience_changes_nothing_and_can_try_again():
    with opened(plain(1)) as session:
        session.lock.patience = 0.01
        with Lock(Path("s"))():
            with pytest.raises(SessionBusy):
                choose(session, "s0")
            assert states(session) == {"s0": "open"}
        assert [choose(session, "s0")] == events(session)


@pytest.mark.parametrize("ending", [signal.SIGINT, None])
def test_waiting_for_the_lock_is_said_and_can_be_left(ending):
    take(plain(1))
    with running("decide", "s", "s0", "--none", "--why", "x") as process:
        with Lock(Path("s"))():
            assert any("Waiting for another kbest" in line for line in process.stderr)
            if ending:
                process.send_signal(ending)
                assert process.wait(60) == 130
        assert process.wait(60) == (130 if ending else 0)
    assert exported()["s0"]["state"] == ("open" if ending else "none")


@pytest.mark.parametrize("ending", ENDINGS[1:], ids=lambda ending: ending.name)
def test_a_signal_ends_an_add_or_a_share_as_ctrl_c_does(ending):
    add_sets(plain(1, "old"))
    size = Path("s/sets.jsonl").stat().st_size
    many = write_sets({"id": str(n), "candidates": ["x" * 500, "y"]} for n in range(8000))
    with running("add", many, "-s", "s") as process:
        wait_until(lambda: Path("s/sets.jsonl").stat().st_size > size, process)
        process.send_signal(ending)
        assert process.wait(60) in (130, 0)  # On a busy machine the signal may come too late.
    assert len(Path("s/sets.jsonl").read_text().splitlines()) in (1, 8001)
    take(plain(3000))
    with running("share", "s", "copy") as process:
        wait_until(lambda: Path("copy").exists() or list(Path().glob(".kbest-share*/copy")), process)
        process.send_signal(ending)
        assert process.wait(60) in (130, 0)
    assert not list(Path().glob(".kbest-share*"))
    assert not Path("copy").exists() or len(exported("copy")) > 3000


def test_an_index_cut_to_nothing_under_an_open_session_ends_no_process():
    def go_on():
        with opened() as session:
            choose(session, "s0")
            subprocess.run(["sh", "-c", "for f in s/.index/*; do : > $f; done"], check=True)
            assert states(session) == {"s0": "picked", "s1": "open"}
            choose(session, "s1")

    take(plain(2))
    finish(fork(go_on))
    assert [row["state"] for row in exported().values()] == ["picked", "picked"]


def test_a_session_with_many_logs_sees_a_decision_at_once_and_an_edit_in_place_soon():
    with opened(plain(2)) as session:
        choose(session, "s0")
    log = only_log()
    for number in range(200):
        Path(f"s/log/{number}.toml").write_bytes(seal(Peek(who=str(number), by="person", set="s0"), "")[0])
    library = open_session("s")
    kbest("decide", "s", "s1", "--none", "--why", "neither", "--reviewer", "ann")
    assert library.outcome("s1").state == "none"
    log.write_bytes(b"")
    assert "open" in [library.outcome("s1").state for _ in range(5)]


@pytest.mark.parametrize("use", ["kbest_tui.cli.main()", "kbest_tui.k_best_guess"])
def test_windows_is_told_of_wsl(use):
    code = f"import sys; sys.modules['fcntl'] = None; import kbest_tui.cli; sys.platform = 'win32'; {use}"
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    assert done.returncode == 1
    assert done.stderr.endswith("On Windows, run it inside WSL.\n")
    assert "main" not in use or done.stderr.count("\n") == 1
