"""Tells a failure that kbest may have caused, by keeping a file from the check, from a candidate's own.

A candidate can imitate each sign of one. That gets it an error, which never wins.
"""

# Any word may be tried as a path, and pathlib raises on one that is too long.
# ruff: noqa: PTH110, PTH118

import os
import re
import shlex
from collections.abc import Iterator
from pathlib import Path

from msgspec.structs import replace

from kbest_tui.model.checks import Check
from kbest_tui.model.verdicts import Verdict

_ABSENT = re.compile(
    r"(?i)no ?such ?file|file(?: or directory)? ?not ?found|can(?:not|'t) (?:open|find module)"
)
_PATH = re.compile(r"""['"‘`]([^'"’`]+)['"’`]|([^\s:'"]+)(?=: No such)|([\w.@+-]*[./][\w./@+-]*\w)""")
_MODULE = re.compile(r"No module named '?([\w.]+)")


def unless_withheld(failure: Verdict, check: Check) -> Verdict:
    """Returns the failure, made an error if it names a file that kbest kept from the check.

    The check's oracle must have its folder and its files listed.
    """
    for line in f"{failure.detail}\n{failure.output}".split("\n"):
        if why := _uncopied_file(line, check):
            return replace(failure, status="error", detail=why)
    return failure


def _uncopied_file(line: str, check: Check) -> str:
    home, base = Path(check.oracle.folder), check.set.base
    names = list(_absent_names(line))
    if not names:
        return ""
    # A checkout has the project's files, unless the patch removed them.
    copied = [*(os.path.normpath(home / name) for name in check.oracle.files), *([base.repo] if base else [])]
    for folder in dict.fromkeys(["", *map(os.path.dirname, check.oracle.files)]):
        for name in names:
            path = os.path.normpath(os.path.join(home, folder, name))
            if os.path.exists(path) and not any(_overlap(Path(path), Path(copy)) for copy in copied):
                own = os.path.relpath(path, home)
                return f"it looked for {own}, and has no copy of yours. --with {shlex.quote(own)} adds one"
    return ""


def _absent_names(line: str) -> Iterator[str]:
    """Yields the relative paths that a line of output says are not there."""
    if module := _MODULE.search(line):
        path = module[1].replace(".", "/")
        yield from (f"{path}.py", path)
    elif _ABSENT.search(line):
        names = ("".join(found) for found in _PATH.findall(line))
        yield from (name for name in names if name.strip("./") and not name.startswith("/"))


def _overlap(one: Path, other: Path) -> bool:
    return one.is_relative_to(other) or other.is_relative_to(one)
