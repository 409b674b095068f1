"""Runs races of shell commands on the repository `repo`, and reads their outcome."""

import shutil
from pathlib import Path

import pytest

from kbest_tui.review.decide import view_of
from kbest_tui.session.store import Session
from kbest_tui.text.patch import parse
from tests.support.cli import kbest
from tests.support.oracles import PYTHON

PYTEST = f"{PYTHON} -m pytest -q"
BROKEN = "def add(a, b):\n    return a - b\n"
IS_FIXED = "grep -q 'a + b' calc.py"


def needs(program):
    return pytest.mark.skipif(not shutil.which(program), reason=f"needs {program}")


def replacing(old, new, file="calc.py"):
    """A command that edits a file in place, with any system's sed."""
    return f"sed 's/{old}/{new}/' {file} > $TMPDIR/edited && cat $TMPDIR/edited > {file}"


FIX = replacing("a - b", "a + b")
IDLE = "echo '# todo' >> calc.py"


def race(*flags, code=0, session="s", brief="Fix add", **agents):
    """What `kbest run` said."""
    named = [word for name, line in agents.items() for word in ("--agent", f"{name}={line}")]
    return kbest("run", "--brief", brief, "--repo", "repo", "-s", session, *named, *flags, code=code).stderr


def snapshot(session="s"):
    """The session's last set."""
    with Session(Path(session)) as opened:
        last = list(opened.snapshots())[-1]
        assert last.tables is not None  # They are read on first use, which must be before closing.
        return last


def candidate(author, session="s"):
    return next(one for one in snapshot(session).set.candidates if one.author == author)


def verdict(author, session="s"):
    return snapshot(session).verdicts[candidate(author, session).key][0]


def label(author, session="s"):
    """The author's label for the reviewer ann."""
    return view_of(snapshot(session), "ann").label_of(candidate(author, session).key)


def decide(*flags, session="s"):
    """Record ann's decision on the session's last set."""
    found = snapshot(session)
    kbest("decide", session, found.set.id, *flags, "--reviewer", "ann", "--view", view_of(found, "ann").token)


def paths(author, session="s"):
    return [change.path for change in parse(candidate(author, session).patch)]


def outcome(session="s"):
    """The winner's author, or the reason for deferring."""
    found = snapshot(session)
    return (
        found.set.candidate(found.standing.winner).author if found.standing.winner else found.standing.reason
    )
