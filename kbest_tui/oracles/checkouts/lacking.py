"""Finds out whether the base does badly only because a checkout lacks a file of the user's tree.

The check runs again in a checkout that has copies of those files, never in the user's tree itself.
"""

import os
import re
import shlex
import time
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from msgspec.structs import replace

from kbest_tui.git.ignored import INCLUDE_FILE, carried, declined, ignored
from kbest_tui.git.paths import is_within
from kbest_tui.model.candidates import Base
from kbest_tui.model.checks import Check
from kbest_tui.model.errors import KbestError, NothingLearnt
from kbest_tui.model.verdicts import Verdict
from kbest_tui.oracles.checkouts.furnish import Checkout
from kbest_tui.oracles.checkouts.workspace import checkout_for, prepare
from kbest_tui.oracles.command import Finding
from kbest_tui.oracles.executor import Executor
from kbest_tui.oracles.files import listed
from kbest_tui.oracles.job import Job

_MOST_BYTES = 2 << 30
_SECONDS_TO_NARROW = 30
_NAMED = 8
_MOST_OF_A_KIND = 3
_NEVER_NEEDED = frozenset({"__pycache__", ".DS_Store", ".kbest"})
_VARIES = re.compile(r"\S*kbest-\S*|0x[0-9a-f]+|\d+")


class _Complaints(NamedTuple):
    """What went wrong in a run, without the numbers and temporary paths that differ from run to run."""

    passed: bool
    tests: frozenset[tuple[str, str, str]]
    """Each test that failed or was skipped, with its outcome and message."""
    lines: frozenset[str]
    """The output, if the run failed before any test passed."""

    def mended_by(self, other: "_Complaints") -> bool:
        """Whether the other run gets past something that this one does not."""
        if (other.passed and not self.passed) or self.tests - other.tests:
            return True
        # Lines on one side alone are no sign, as a build prints more when it starts from nothing.
        fails_otherwise = self.lines - other.lines and (other.lines - self.lines or not other.lines)
        return self.tests == other.tests and bool(fails_otherwise)


_NO_START = _Complaints(False, frozenset({("", "failed", "it cannot start")}), frozenset())


class LackingJob(Job[Sequence[str]], frozen=True):
    """Finds which of some paths of the user's tree the base's check does better with."""

    paths: tuple[str, ...]

    def run(self, executor: Executor) -> Sequence[str]:
        plain = _trial(self.check, executor, ())
        return _needed(self.check, executor, plain, self.paths) if plain else ()

    def nothing_learnt(self, why: str) -> Sequence[str]:
        return ()


def absent_ignored_files(place: Checkout) -> list[str]:
    """The user's ignored paths that a checkout lacks after its setup, but for caches and sessions."""
    repo, left_out = place.repo, set(declined(place.base))
    partly_carried = {str(parent) for path in carried(place.base) for parent in PurePosixPath(path).parents}
    return [
        path
        for path in ignored(str(repo))
        if (path in partly_carried or not os.path.lexists(place.tree / path))
        and not is_within(path, left_out)
        and not _is_dispensable(repo, Path(path))
    ]


def has_uncarried_files(base: Base) -> bool:
    """Whether the user's tree has ignored files that no checkout gets, but for caches and sessions."""
    settled = {*carried(base), *declined(base)}
    paths = (path for path in ignored(base.repo) if not is_within(path, settled))
    return not all(_is_dispensable(Path(base.repo), Path(path)) for path in paths)


def ask_unless_lacking(check: Check, executor: Executor, place: Checkout, absent: Sequence[str]) -> Verdict:
    """The oracle's verdict in the checkout, or an error that names the `absent` paths which it needs."""
    try:
        found = executor.ask(check, place)
    except NothingLearnt:
        raise
    except KbestError:  # The program that it starts with may be one of those paths.
        if needed := _needed(check, executor, _NO_START, _by_size(place.repo, absent)[0]):
            return Verdict("error", _advice(needed))
        raise
    verdict, plain = found.verdict, _complaints(found)
    if not absent or verdict.status == "error" or (plain.passed and not plain.tests):
        return verdict
    small, large = _by_size(place.repo, absent)
    if needed := _needed(check, executor, plain, small):
        return Verdict("error", _advice(needed), verdict.output)
    if large and not plain.passed:
        note = f"The checkout lacks {listed(large)}, too large to try. If the check needs it, use --carry."
        return replace(verdict, detail=f"{note}\n{verdict.detail}")
    return verdict


def _needed(check: Check, executor: Executor, plain: _Complaints, paths: Sequence[str]) -> Sequence[str]:
    """The paths or globs that mend the check, narrowed down while that is quick. Empty if none does."""
    if not paths or not (whole := _trial(check, executor, paths)) or not plain.mended_by(whole):
        return ()
    # A test that fails by chance must not pass for one that needs a file.
    again = _trial(check, executor, ()) or plain
    steady = _Complaints(plain.passed or again.passed, plain.tests & again.tests, plain.lines & again.lines)
    if not steady.mended_by(whole):
        return ()
    deadline = time.monotonic() + _SECONDS_TO_NARROW
    by_glob = _by_glob(paths)
    needed, size = list(by_glob), len(by_glob)
    while size > 1:
        size = (size + 1) // 2
        for part in [needed[start : start + size] for start in range(0, len(needed), size)]:
            rest = [glob for glob in needed if glob not in part]
            if time.monotonic() > deadline:
                return needed
            files = [path for glob in rest for path in by_glob[glob]]
            if files and (trial := _trial(check, executor, files)) and not trial.mended_by(whole):
                needed = rest
    return needed


def _by_glob(paths: Sequence[str]) -> dict[str, list[str]]:
    """Each path under its own name, but many with one suffix in one top folder under a glob for them all."""
    kinds: defaultdict[tuple[tuple[str, ...], str], list[str]] = defaultdict(list)
    for path in paths:
        file = PurePosixPath(path)
        kinds[file.parent.parts[:1], file.suffix].append(path)
    by_glob = {}
    for (top, suffix), alike in kinds.items():
        if suffix and len(alike) > _MOST_OF_A_KIND:
            by_glob[f"{os.path.commonpath(alike)}/**/*{suffix}" if top else f"/*{suffix}"] = alike
        else:
            by_glob |= {path: [path] for path in alike}
    return by_glob


def _trial(check: Check, executor: Executor, paths: Sequence[str]) -> _Complaints | None:
    """Run the check with copies of the paths. None if they cannot be copied, or it cannot start."""
    try:
        with checkout_for(check) as place:
            prepare(check, place, also=paths)
            return None if executor.set_up(check, place) else _complaints(executor.ask(check, place))
    except NothingLearnt:
        raise
    except (KbestError, PermissionError):
        return None


def _complaints(found: Finding) -> _Complaints:
    verdict, cases = found.verdict, found.report.cases if found.report else {}
    tests = frozenset(
        (name, case.outcome, _VARIES.sub("", case.message))
        for name, case in cases.items()
        if case.outcome != "passed"
    )
    passed = verdict.status == "pass"
    if passed or len(tests) < len(cases):
        return _Complaints(passed, tests, frozenset())
    lines = _VARIES.sub("", verdict.output).split("\n")
    return _Complaints(passed, tests, frozenset([*lines, f"exit {verdict.exit_code}"]))


def _is_dispensable(repo: Path, path: Path) -> bool:
    """Whether the path is litter, a session, another worktree, or a folder that calls itself a cache."""

    def has(folder: Path, name: str) -> bool:
        return os.path.lexists(repo / folder / name)

    if _NEVER_NEEDED.intersection(path.parts) or any(has(p, "session.toml") for p in (path, path.parent)):
        return True
    is_worktree = os.path.isfile(repo / path / ".git")  # noqa: PTH113
    return is_worktree or (has(path, "CACHEDIR.TAG") and not has(path, "pyvenv.cfg"))


def _by_size(repo: Path, paths: Sequence[str]) -> tuple[list[str], list[str]]:
    """The paths that can be copied within the limit, smallest first, and the others."""
    sizes = {path: _size(repo / path) for path in paths}
    small, total = [], 0
    for path in sorted(paths, key=sizes.__getitem__):
        total += sizes[path]
        if total <= _MOST_BYTES:
            small.append(path)
    return small, sorted(set(paths).difference(small))


def _size(path: Path) -> int:
    """The bytes that a copy would take, counted no further than the limit."""
    total = path.lstat().st_size
    if path.is_symlink() or os.path.lexists(path / "pyvenv.cfg"):
        return total
    for folder, _, names in os.walk(path):
        total += sum(Path(folder, name).lstat().st_size for name in names)
        if total > _MOST_BYTES:
            break
    return total


def _advice(needed: Sequence[str]) -> str:
    carrying = " ".join(f"--carry {shlex.quote(glob)}" for glob in needed[:_NAMED])
    declining = " ".join(f"--carry {shlex.quote('!' + glob)}" for glob in needed[:_NAMED])
    return (
        f"a checkout lacks {listed(needed)}, which git ignores and the check needs.\n"
        f"Add {carrying}, or a line in {INCLUDE_FILE}, or a --setup that makes it.\n"
        f"To go on without it, add {declining}."
    )
