"""Runs the manual's walk-throughs in a shell, with a scripted reviewer at a real terminal."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

from kbest_tui.manual import topic
from tests.support.terminal import Terminal


@pytest.fixture(autouse=True)
def users_shell(monkeypatch):
    monkeypatch.setenv("PATH", f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}")
    for role in ("AUTHOR", "COMMITTER"):
        monkeypatch.setenv(f"GIT_{role}_NAME", "test")
        monkeypatch.setenv(f"GIT_{role}_EMAIL", "test@example.com")


def steps(heading):
    """The shell text before the screen, the arguments that open the screen, and the shell text after it."""
    [section] = [part for part in topic("walkthroughs").text.split("\n## ") if part.startswith(heading)]
    before, review, after = re.split(r"(?m)^    kbest (review .*)$", section)
    before, after = ("".join(re.findall(r"(?ms)^```sh\n(.*?)^```", part)) for part in (before, after))
    return before, review.split(), after


def shell(script, code=0):
    done = subprocess.run(["bash", "-ec", script], stdin=subprocess.DEVNULL, capture_output=True, text=True)
    assert done.returncode == code, done.stderr
    return done.stdout


def test_the_race_lands_the_careful_patch(monkeypatch):
    before, review, after = steps("Race")
    shell(before, code=3)
    monkeypatch.chdir("shop")
    with Terminal(*review) as terminal:
        terminal.wait_for("should a right patch", "passes", "fails", "skip question")
        terminal.finish(re.search(r"(\d) +passes", terminal.text)[1] + "1\rq")
    assert "2 passed" in shell(after)


def test_the_comparison_ends_early_and_names_the_better_model():
    before, review, after = steps("Compare")
    shell(before)
    with Terminal(*review) as terminal:
        for votes in range(55):
            ready = rf"(?s)set {votes + 1} of.*What is (\d+).*│ \d+ .*q quit|now certain"
            terminal.wait_until(lambda ready=ready: re.search(ready, terminal.text))
            if not (number := re.search(ready, terminal.text)[1]):
                break
            answers = re.findall(r"│ (\d+) ", terminal.text)
            terminal.send(f"{answers.index(str(int(number) * 2)) + 1}\r")
        terminal.wait_for("now certain")
        terminal.finish("q")
    assert "alder is the best" in shell(after)
