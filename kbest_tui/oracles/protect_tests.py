"""Keeps a patch from passing by a change to what checks it."""

import os
import re
from collections.abc import Collection, Iterator
from fnmatch import fnmatchcase
from pathlib import Path, PurePosixPath

from kbest_tui.git.command import STOCK, git
from kbest_tui.git.patching import apply_patch
from kbest_tui.oracles.files import remove, text_of
from kbest_tui.rules.test_changes import is_test_config, is_test_path, touches_tests
from kbest_tui.text.patch import FileChange, parse

_TOOL_SETTING = re.compile(r"(?:^|/)(?:\.(?!git)|node_modules/)|(?i:makefile|justfile|\.mk)$")
_SCRIPT = re.compile(r"\.(?:ba)?sh$|(?:^|/)(?:scripts?|bin|tools|ci)/")
_RUNS_TESTS = re.compile(
    r"(?:\b|py|unit|vi|c)tests?\b(?! +[-\"$!])|\b(?:jest|mocha|rspec|tox|bats|phpunit)\b"
)
_EXITS_WELL = re.compile(
    r"\+.*(?:(?:\b|_)(?:[Ee]xit|quit)\(\s*0?\s*\)|\bexit 0\b|\bSystemExit(?:\(0?\))?\s*$)"
)


def apply_guarded(
    tree: Path, patch: str, protect: Collection[str], scripts: Collection[Path], undo: Collection[str]
) -> list[str]:
    """Puts back tests, their configuration, the checking `scripts`, and the paths to `protect` or `undo`.

    Gives the other changed paths that may be all that a pass rests on.
    """
    changes = parse(patch) or ()
    paths = {path for change in changes for path in (change.path, change.old_path)}
    in_base = {path for path in paths if os.path.lexists(tree / path)}
    guarded = {path for change in changes for path in _guarded(change, in_base, protect)}
    guarded |= {path for path in in_base if Path(path) in scripts}.union(undo)
    suspects = sorted(path for path in paths - guarded if _may_sway(tree, path))
    apply_patch(tree, patch)
    for path in guarded - in_base:
        remove(tree / path)
    if restored := "\0".join(guarded & in_base):
        from_stdin = ("--pathspec-from-file=-", "--pathspec-file-nul")
        git(tree, "--literal-pathspecs", "checkout", "HEAD", *from_stdin, stdin=restored, env=STOCK)
    return suspects


def adds_an_exit(patch: str) -> bool:
    """One with status 0, which would end a test run as if all had gone well."""
    hunks = (hunk for change in parse(patch) or () if not is_test_path(change.path) for hunk in change.hunks)
    return any(_EXITS_WELL.match(line) for hunk in hunks for line in hunk.lines)


def _may_sway(tree: Path, path: str) -> bool:
    """A new test can patch the code as it is imported, `.npmrc` can make any npm script succeed, and `make`
    may leave the testing to a script. Each can as well be honest work."""
    if is_test_path(path) or _TOOL_SETTING.search(path):
        return True
    return bool(_SCRIPT.search(path) and (tree / path).is_file() and _RUNS_TESTS.search(text_of(tree / path)))


def _guarded(change: FileChange, in_base: set[str], protect: Collection[str]) -> Iterator[str]:
    # Rust keeps tests among its code, which cannot be put back. The rule defers on such a change.
    tampers = touches_tests([change]) and not change.path.endswith(".rs")
    for path in (change.path, change.old_path):
        theirs = is_test_config(path) or (path in in_base and is_test_path(path))
        if tampers or theirs or any(_matches(path, glob) for glob in protect):
            yield path


def _matches(path: str, glob: str) -> bool:
    """At any depth, and a folder stands for all that is in it."""
    glob = PurePosixPath(glob).as_posix().strip("/")
    spellings = {glob, glob.replace("**/", "")}
    return any(fnmatchcase(f"/{path}/", f"*/{spelling}/*") for spelling in spellings)
