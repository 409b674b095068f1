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


def next_sum(text, done):
    """The sum on screen and the number of its right pane. None until a new sum is drawn with its answers."""
    answers = re.findall(r"│ (\d+) ", text)
    for number in set(re.findall(r"What is (\d+) ", text)) - done:
        if (right := str(int(number) * 2)) in answers:
            return number, answers.index(right) + 1
    return None


def test_the_comparison_ends_early_and_names_the_better_model():
    before, review, after = steps("Compare")
    shell(before)
    done = set()
    with Terminal(*review) as terminal:
        while True:
            terminal.wait_until(lambda: next_sum(terminal.text, done) or "now certain" in terminal.text)
            if "now certain" in terminal.text:
                break
            number, pane = next_sum(terminal.text, done)
            done.add(number)
            terminal.send(f"{pane}\r")
        terminal.finish("q")
    assert len(done) < 50
    assert "alder is the best" in shell(after)
