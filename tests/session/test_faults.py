"""Each write, rename and sync of a command fails in turn, and leaves things as before or as after."""

import errno
import itertools
import os
import random
import shutil
import signal
from contextlib import suppress
from pathlib import Path

import pytest

from tests.support.cli import add_sets, exported, kbest, write_sets
from tests.support.faults import Fault
from tests.support.landing import tree_state, winning_patch
from tests.support.repos import write
from tests.support.sessions import fork, opened, plain, states
from tests.support.shared import CASES

SEED = 11

pytestmark = pytest.mark.usefixtures("in_memory")


def fail(chance):
    number = chance.choice([errno.ENOSPC, errno.EIO, errno.EDQUOT])
    raise OSError(number, os.strerror(number))


def interrupt(chance):
    signal.raise_signal(chance.choice([signal.SIGINT, signal.SIGTERM, signal.SIGHUP]))


def kill(_chance):
    os.kill(os.getpid(), signal.SIGKILL)


def run_with_fault(command, act, place):
    """Runs the command in a child, with a fault at its call of that number. Returns the calls it made."""
    reading, writing = os.pipe()

    def run():
        def chooses(_name, _args):
            report(writing, b".")
            return next(calls) == place

        report, calls = os.write, itertools.count()
        signal.signal(signal.SIGINT, signal.default_int_handler)
        signal.signal(signal.SIGHUP, signal.SIG_DFL)
        with Fault(chooses, act, random.Random(SEED + place)), suppress(AssertionError):
            kbest(*command)

    child = fork(run)
    os.close(writing)
    with os.fdopen(reading, "rb") as pipe:
        calls = len(pipe.read())  # An apply's watcher holds the pipe until it has finished.
    assert os.waitpid(child, 0)[1] == 0 or act is kill
    return calls


def require_all_or_nothing(command, act, look, tmp_path_factory, sample=1.0):
    """`look` gives the state. Some fault must leave it as before, or the faults did not bite."""

    def start_again():
        for folder in ("r", "s"):
            shutil.rmtree(folder, ignore_errors=True)
        shutil.copytree(start, ".", dirs_exist_ok=True)

    start = shutil.copytree(".", tmp_path_factory.mktemp("start"), dirs_exist_ok=True)
    before = look()
    kbest(*command)  # Run here, it also spares each child the imports.
    after, left = look(), []
    assert before != after
    start_again()
    calls = run_with_fault(command, act, -1)
    assert look() == after
    for place in random.Random(SEED).sample(range(calls), round(calls * sample)):
        start_again()
        run_with_fault(command, act, place)
        left.append(look())
        assert left[-1] in (before, after), f"after a fault at call {place} of {calls}"
    assert before in left


def session_state():
    if not Path("s").exists():
        return None
    kbest("verify", "s")
    rows = {name: (row["state"], row["rationale"]) for name, row in exported().items()}
    key = Path("s/key.jsonl")
    return rows, key.exists() and key.read_text().count("\n"), "acme" in Path("s/session.toml").read_text()


@pytest.mark.parametrize("act", [fail, interrupt])
@pytest.mark.parametrize("is_new", [True, False])
def test_an_add(act, is_new, tmp_path_factory):
    if not is_new:
        add_sets(plain(1))
    sets = [{"id": str(n), "candidates": [{"text": "x" * 100_000, "correct": True}]} for n in range(6)]
    command = ["add", write_sets(sets), "-s", "s", "--marker", "acme"]
    require_all_or_nothing(command, act, session_state, tmp_path_factory)


@pytest.mark.parametrize("act", [fail, interrupt, kill])
def test_a_decision_that_also_raises_the_format(act, tmp_path_factory):
    shutil.copytree(CASES / "format-1/decorator", "s")
    command = ["decide", "s", "n3", "--none", "--why", "neither", "--reviewer", "ann"]
    require_all_or_nothing(command, act, session_state, tmp_path_factory)


@pytest.mark.parametrize("act", [fail, interrupt, kill])
@pytest.mark.parametrize("flags", [[], ["--commit"]], ids=["uncommitted", "commit"])
def test_an_apply(act, flags, tmp_path_factory):
    """Every call of a plain apply fails in turn. Other cases take a sample unless KBEST_EVERY_FAULT=1."""

    def look():
        with opened() as session:
            assert (session.damage, list(states(session).values())) == ([], ["picked"])
        return tree_state()

    winning_patch()
    if not flags:
        write("r", {"a.txt": "mine\n" + Path("r/a.txt").read_text()})
    sample = 1.0 if (act is fail and not flags) or os.environ.get("KBEST_EVERY_FAULT") else 0.15
    require_all_or_nothing(["apply", "s", *flags], act, look, tmp_path_factory, sample)
