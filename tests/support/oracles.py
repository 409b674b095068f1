"""What the tests of oracles share."""

import json
import os
import shlex
import subprocess
import sys
import time
from pathlib import Path

from kbest_tui.session.store import Session
from tests.support.cli import kbest, write_sets
from tests.support.shared import shared

PYTHON = shlex.quote(sys.executable)


def checked(candidates, *flags, code=0, **parts):
    """Adds one set, `x`, to the session `s`, and gives what kbest said."""
    sets = write_sets([{"id": "x", "candidates": candidates, **parts}])
    return kbest("add", sets, "-s", "s", *flags, code=code).stderr


def verdicts(set_id="x"):
    """The last oracle's verdict on each candidate, in input order."""
    with Session(Path("s")) as session:
        return [given[-1] for given in session.snapshot(set_id).verdicts.values()]


def statuses(set_id="x"):
    return [verdict.status for verdict in verdicts(set_id)]


def ruling(set_id="x"):
    """The winner's input id, or the reason for deferring, or `open`."""
    with Session(Path("s")) as session:
        snapshot = session.snapshot(set_id)
    winner = snapshot.standing.winner
    return (
        snapshot.set.candidate(winner).id if winner else snapshot.standing.reason or snapshot.standing.state
    )


def script(name, text):
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    Path(name).write_text(text)
    os.chmod(name, 0o755)  # noqa: PTH101
    return name


def eventually(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)


def is_gone(pid):
    state = subprocess.run(["ps", "-o", "stat=", "-p", str(int(pid))], capture_output=True, text=True).stdout
    return state.strip()[:1] in ("", "Z")


HUMANEVAL_ORACLE = """\
import re

END = re.compile(r"\\n(?:class|def|#|if|print)")


def passes(candidate, task):
    body = END.split(candidate.text)[0]
    exec(f"{task.brief}{body}\\n{task.meta['test']}\\ncheck({task.meta['entry_point']})", {})
    return True
"""


def humaneval_sets():
    """Each problem's 100 samples as a set, and by set id the labels derived from running them."""

    def rows(pattern):
        [file] = shared("data/humaneval-100-samples").glob(pattern)
        return [json.loads(line) for line in file.read_bytes().splitlines()]

    samples = {row["prompt"]: row["samples"] for row in rows("*_solution.jsonl")}
    sets = [
        {
            "id": problem["task_id"],
            "brief": problem["prompt"],
            "meta": {"test": problem["test"], "entry_point": problem["entry_point"]},
            "candidates": samples[problem["prompt"]],
        }
        for problem in rows("*_generation.jsonl")
        if problem["prompt"] in samples
    ]
    return sets, {row["task_id"]: row["results"] for row in rows("derived_labels.jsonl")}
