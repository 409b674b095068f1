"""Tells a command that could not start, which stops the run, from a candidate that failed it."""

import os
import re
import shutil
from functools import cache
from pathlib import Path

from kbest_tui.model.checks import Check
from kbest_tui.model.errors import KbestError
from kbest_tui.oracles.mentions import JUDGING
from kbest_tui.oracles.workspace import Workspace
from kbest_tui.process.command import run
from kbest_tui.process.script_path import SCRIPT_SUFFIXES
from kbest_tui.process.watch import Finished

_START = re.compile(r"\s*(?:\w+=\S*\s+)*([\w./+-]+)(?:\s+(?:-[uBx]+\s+)*(-m\s+\w+|[\w./+-]+))?(?![^\s;&|])")
_NOT_FOUND = re.compile(r"([\w.+-]+)['’]?: (?:(?:command )?not found|No such file)")
_SHELL_FOUND_NONE = 127


@cache
def require_readable(line: str) -> None:
    """Refuses a line that the shell cannot parse."""
    finished = run(["/bin/sh", "-nc", line], cwd=Path("/"), timeout=60)
    if finished.code and not finished.killed:
        raise KbestError(
            f"the shell cannot read `{line}`: {finished.stdout.decode(errors='replace').strip()}"
        )


def first_words(line: str) -> tuple[str, str]:
    """Returns the line's first program and its first argument, where they are plain words."""
    found = _START.match(line)
    return (found[1], " ".join((found[2] or "").split())) if found else ("", "")


def absent_script(line: str, check: Check, place: Workspace) -> str:
    """Returns the script or program that the line starts with, if it is given by a path and is not there."""
    program, argument = first_words(line)
    paths = [program] if "/" in program else []
    if Path(argument).suffix in SCRIPT_SUFFIXES and not argument.startswith("candidate."):
        paths.append(argument)
    if check.set.base:  # A script that is not a test may be the one that the patch was to add.
        paths = [path for path in paths if JUDGING.search(path) or "/bin/" in path]
    return next((path for path in paths if not os.path.lexists(place.cwd / path)), "")


def require_started(line: str, finished: Finished, check: Check, place: Workspace, absent: str) -> None:
    """Stops the run if the line named something that is not there. `absent` is from before it ran.

    Neither an exit status nor a message is believed alone, as a candidate can produce both.
    """
    output = (finished.stdout + finished.stderr).decode(errors="replace")
    program, argument = first_words(line)
    if absent and absent == absent_script(line, check, place):
        fault = f"{absent} is not in {'the base commit or in ' if check.set.base else ''}{place.home}"
    elif (
        finished.code == 126 and "/" in program and _is_plain_file(place.cwd / program, place.home / program)
    ):
        fault = f"{program} is not executable. `chmod +x` makes it so"
    elif unknown := _unknown_program(line, output, finished.code, place):
        fault = f"{unknown} was not found. Install it, or correct the command"
    elif argument == "-m pytest" and re.fullmatch(r"\S+: No module named pytest\s*", output):
        fault = "pytest is not installed for that Python"
    else:
        return
    raise KbestError(f"the oracle {check.oracle.name} cannot run `{line}`: {fault}.")


def _is_plain_file(*copies: Path) -> bool:
    return all(file.is_file() and not os.access(file, os.X_OK) for file in copies)


def _unknown_program(line: str, output: str, code: int, place: Workspace) -> str:
    """Returns a program that the line runs and the shell does not know."""
    for name in _NOT_FOUND.findall(output):
        is_run = re.search(
            rf"(?:^|[;&|(!]|\btimeout\s+\S+|\benv|\bthen)\s*{re.escape(name)}(?![^\s;&|)])", line
        )
        if is_run and not shutil.which(name):
            return str(name)
    program = first_words(line)[0]
    if code != _SHELL_FOUND_NONE or not program or "/" in program or shutil.which(program):
        return ""
    return program if run(["sh", "-c", 'command -v "$0"', program], cwd=place.cwd, timeout=60).code else ""
