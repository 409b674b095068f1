"""Tells a command that could not start, which stops the run, from a candidate that failed it."""

import os
import re
import shutil
from pathlib import Path

from kbest_tui.model.checks import Check
from kbest_tui.model.errors import KbestError
from kbest_tui.oracles.checkout_workspace import JUDGING
from kbest_tui.oracles.command_parser import Word, words
from kbest_tui.oracles.files import text_of
from kbest_tui.oracles.workspace import Workspace
from kbest_tui.process.command import run
from kbest_tui.process.watch import Finished

_NO_PYTEST = re.compile(r"\S+: No module named pytest\s*")
_SYNTAX = re.compile(
    r"^(?:/bin/)?sh: (?:-c: )?(?:line )?\d+: (?i:syntax error|unexpected EOF).*", re.MULTILINE
)


def require_found(line: str, finished: Finished, check: Check, place: Workspace) -> None:
    """Neither an exit code nor a message is believed alone, as a candidate can produce both."""
    output = finished.stdout.decode(errors="replace")
    if (fault := _SYNTAX.search(output)) and run(["sh", "-nc", line], cwd=place.scratch, timeout=10).code:
        raise KbestError(f"the shell cannot read `{line}`: {fault[0]}")
    for word in words(line):
        if word.literal and (why := _why_not(word, output, finished.code, check, place)):
            raise KbestError(f"the oracle {check.oracle.name} cannot run `{line}`: {word.text} {why}.")


def _why_not(word: Word, output: str, code: int, check: Check, place: Workspace) -> str:
    name = re.escape(word.text)
    if word.is_run_by_path and word.first:
        # In a checkout, a script that is not a test may be the one that the patch was to add.
        if check.set.base and not JUDGING.search(word.text) and "/bin/" not in word.text:
            return ""
        found = [path for path in (place.cwd / word.text, place.home / word.text) if os.path.lexists(path)]
        if not found:
            return f"is not in {'the base commit or in ' if check.set.base else ''}{place.home}"
        if word.role == "program" and code == 126 and not os.access(found[0], os.X_OK):
            return "is not executable. `chmod +x` makes it so"
    elif word.role == "program" and "/" not in word.text:
        said = re.search(rf"\b{name}['’]?: (?:(?:command )?not found|No such file)", output)
        if (said or (code == 127 and word.first and _is_unknown(word, place))) and not shutil.which(
            word.text
        ):
            return "was not found. Install it, or correct the command"
    elif word.role == "module" and word.text == "pytest" and _NO_PYTEST.fullmatch(output):
        return "is not installed for that Python"
    return ""


def _is_unknown(word: Word, place: Workspace) -> bool:
    return bool(run(["sh", "-c", 'command -v "$0"', word.text], cwd=place.scratch, timeout=10).code)


def lacks_repository(check: Check, home: Path) -> bool:
    """The candidate is a patch, with nothing to apply it to, and the command does not read it as a file."""
    oracle = check.oracle
    if oracle.kind != "command" or check.set.base or check.candidate.kind != "patch":
        return False
    scripts = (text_of(home / name) for name in oracle.files if (home / name).is_file())
    if "{}" in oracle.target + oracle.setup:
        return False
    return not any(
        re.search(r"KBEST_CANDIDATE|candidate\.patch", t) for t in (oracle.target, oracle.setup, *scripts)
    )
