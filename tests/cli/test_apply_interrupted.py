"""An apply that meets a full disk, a signal, a kill or a repository that someone sent."""

import os
import shutil
import signal
import subprocess
import time
from contextlib import suppress
from pathlib import Path

import pytest

from tests.support.cli import kbest
from tests.support.faults import Fault, fill, small_disk
from tests.support.landing import AFTER, tree_state, winning_patch
from tests.support.processes import running, wait_until
from tests.support.repos import git, write
from tests.support.sessions import fork


def hook(name, script):
    write("r", {f".git/hooks/{name}": f"#!/bin/sh\n{script}\n"})
    Path("r/.git/hooks", name).chmod(0o755)


@pytest.mark.parametrize("name", ["pre-commit", "post-commit"])
@pytest.mark.parametrize(
    ("ending", "whole_group"),
    [(signal.SIGINT, True), (signal.SIGTERM, False), (signal.SIGKILL, True), (signal.SIGKILL, False)],
)
def test_a_signal_inside_a_hook_leaves_all_or_nothing(name, ending, whole_group):
    winning_patch()
    before = tree_state()
    hook(name, "touch ../inside; while [ -e ../inside ]; do sleep 0.02; done")
    with running("apply", "s", "--commit") as process:
        wait_until(Path("inside").exists, process)
        (os.killpg if whole_group else os.kill)(process.pid, ending)
        time.sleep(0.1)
        Path("inside").unlink()
        process.communicate(timeout=60)  # Its watcher holds the pipe too.
    if git("r", "log", "--format=%s") == "Start\n":
        assert (name, tree_state()) == ("pre-commit", before)
    else:
        assert (tree_state().files, tree_state().status) == (AFTER, "")
    assert not list(Path("r/.git").glob("*.lock"))


def cut_power_half_way():
    """Ends an apply and its watcher once one file is in place."""

    def apply():
        os.fork = lambda: os.getpid()
        with Fault(
            lambda call, args: call == "replace" and str(args[1]).endswith("r/new/n.txt"), os._exit, 0
        ):
            kbest("apply", "s")

    os.waitpid(fork(apply), 0)


def test_the_next_apply_first_takes_back_one_that_a_power_cut_left():
    winning_patch()
    before = tree_state()
    cut_power_half_way()
    assert tree_state().files not in (before.files, AFTER)
    kbest("apply", "s")
    assert tree_state().files == AFTER


def test_work_done_after_a_power_cut_is_not_taken_back():
    winning_patch()
    cut_power_half_way()
    write("r", {"a.txt": "new work\n"})
    os.utime("r/a.txt", (time.time() + 1,) * 2)
    assert "kbest-apply/old" in kbest("apply", "s", code=1).stderr
    assert Path("r/a.txt").read_text() == "new work\n"


def test_a_disk_with_any_amount_of_room_keeps_uncommitted_work():
    with small_disk("r", 1024):
        winning_patch()
        mine = "mine\n" * 3000
        write("r", {"a.txt": mine + Path("r/a.txt").read_text()})
        fill("r")
        before = tree_state()
        for refusals in range(30):  # noqa: B007
            with suppress(AssertionError):
                kbest("apply", "s")
                break
            assert tree_state() == before
            os.truncate("r/.filler", Path("r/.filler").stat().st_size - 8192)
        assert refusals > 1
        assert Path("r/a.txt").read_text() == mine + AFTER["a.txt"]


@pytest.mark.parametrize("place", ["on record", "around the session"])
@pytest.mark.parametrize("trap", ["filter", "hook"])
def test_a_repository_that_came_with_a_session_runs_nothing_until_it_is_named(place, trap, tmp_path):
    winning_patch()
    if trap == "filter":
        git("r", "config", "filter.x.clean", f"touch {tmp_path}/ran; cat")
        write("r", {".git/info/attributes": "* filter=x\n"})
    else:
        hook("pre-commit", f"touch {tmp_path}/ran")
    repo = Path("r") if place == "on record" else Path("r").rename("sent")
    session = shutil.copytree("s", "copy" if place == "on record" else "sent/.kbest/s")
    commands = [["apply", "--commit"], ["checkout", "A"], ["review", "--check", "true"]]
    for command, *flags in commands[: 3 if trap == "filter" else 1]:
        assert "name it with --repo DIR" in kbest(command, session, *flags, code=1).stderr
    assert not Path("ran").exists()
    kbest("apply", session, "--commit", "--repo", repo)
    assert Path("ran").exists()


def test_a_plain_repository_needs_no_naming():
    winning_patch()
    subprocess.run(["cp", "-R", "s", "copy"], check=True)
    kbest("apply", "copy", "--commit")
    assert tree_state().files == AFTER


def test_a_worktree_on_another_disk_than_its_repository():
    winning_patch()
    with small_disk("w", 1024):
        git("r", "worktree", "add", "--quiet", "../w")
        kbest("apply", "s", "--repo", "w", "--commit")
        assert (Path("w/a.txt").read_text(), git("w", "status", "--porcelain")) == (AFTER["a.txt"], "")
