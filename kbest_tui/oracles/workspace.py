"""Where an oracle runs: a fresh folder, or a clean checkout of the base with the patch applied."""

import os
import re
import shlex
import shutil
import tempfile
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path

from kbest_tui.git.checkout import checkout
from kbest_tui.git.command import environment
from kbest_tui.model.candidates import Base
from kbest_tui.model.checks import Check
from kbest_tui.model.settings import Oracle
from kbest_tui.oracles.command_parser import Word, words
from kbest_tui.oracles.files import is_large, lay
from kbest_tui.oracles.protect_tests import apply_guarded

# A script with such a name judges the project. One with another name may be the very thing to fix.
JUDGING = re.compile(r"(?i)(?<![a-z])(?:(?:run)?tests?|check|verify|validate|accept|grade|lint|ci\b|spec\b)")
_TOOLS = re.compile(r"(?:^|/)(?:node_modules|\.?venv[^/]*|\.?env|\.tox|\.pixi)/")


@dataclass
class Folder:
    """Holds a copy of each file that the command line names, so that nothing can write to the user's own."""

    home: Path
    cwd: Path
    scratch: Path
    env: dict[str, str | None] = field(default_factory=dict)
    suspects: list[str] = field(default_factory=list)
    """The paths of a patch that could sway a check."""

    def spelled(self, word: Word) -> str | None:
        """What stands for a word that would not mean here what it meant at home."""
        paths = word.paths(self.home)
        if not (word.literal and paths == [os.path.normpath(word.text)]):
            return None
        # Run from its own place, a script finds what lies beside it, and an interpreter its packages.
        stays = word.is_run_by_path and (not word.staged or _TOOLS.search(word.text))
        return shlex.quote(str(self.home / word.text)) if stays or paths[0].startswith("../") else None


@dataclass
class Checkout(Folder):
    repo: Path = Path()

    def spelled(self, word: Word) -> str | None:
        if not word.literal or word.role in ("output", "assignment") or os.path.lexists(self.cwd / word.text):
            inner = _within(Path(word.text), self.repo) if word.text.startswith("/") else None
            return shlex.quote(str(self.cwd / inner)) if inner and word.role != "output" else None
        if word.paths(self.home) != [os.path.normpath(word.text)]:
            return None
        if inner := _within(self.home / word.text, self.repo):
            return shlex.quote(str(self.cwd / inner)) if (self.cwd / inner).exists() else None
        # Any other word, such as `build`, may be a place that the command is about to write to.
        theirs = word.is_run_by_path or word.text.startswith("../")
        return shlex.quote(str(self.home / word.text)) if theirs else None


def _within(path: Path, repo: Path) -> Path | None:
    """Its place in the project, unless it is outside or is one of the user's installed tools."""
    path = Path(os.path.realpath(path.parent), path.name)
    inner = path.relative_to(repo) if path.is_relative_to(repo) else None
    return None if inner is None or ".." in inner.parts or _TOOLS.search(inner.as_posix()) else inner


def _is_plain(name: str) -> bool:
    return not name.startswith(("/", "../"))


@contextmanager
def place_for(check: Check, home: Path, undo: Collection[str] = ()) -> Iterator[Folder]:
    """`undo` names paths whose changes are left out. Raises DoesNotApply."""
    if base := check.set.base:
        with checkout(base) as tree, tempfile.TemporaryDirectory(dir=tree.parent) as scratch:
            place = Checkout(home, tree, Path(scratch), repo=Path(base.repo).resolve())
            _patch(place, check.candidate.patch or "", check.oracle, undo)
            place.env = _checkout_variables(place, base)
            yield place
    else:
        with tempfile.TemporaryDirectory(prefix="kbest-", ignore_cleanup_errors=True) as scratch:
            folder = Folder(home, Path(scratch, "work"), Path(scratch))
            folder.cwd.mkdir()
            _furnish(folder, check.oracle)
            yield folder


def _furnish(folder: Folder, oracle: Oracle) -> None:
    if oracle.kind == "python" and not (oracle.setup or oracle.tests):
        return
    scripts = [folder.home]
    for name in filter(_is_plain, oracle.files):
        source, copy = folder.home / name, folder.cwd / name
        if source.suffix == ".py":
            scripts.append(source.parent)
        if _TOOLS.search(name) or os.path.lexists(copy):
            continue
        if is_large(source):
            copy.parent.mkdir(parents=True, exist_ok=True)
            copy.symlink_to(source)
        else:
            lay(source, folder.cwd, Path(name))
    for name in oracle.tests:
        lay(folder.home / name, folder.cwd, Path(name if _is_plain(name) else Path(name).name))
    folder.env["PYTHONPATH"] = _python_path(folder.cwd, *scripts)


def _python_path(*first: Path) -> str:
    return os.pathsep.join(filter(None, (*map(str, first), os.environ.get("PYTHONPATH"))))


def _patch(place: Checkout, patch: str, oracle: Oracle, undo: Collection[str]) -> None:
    tree = place.cwd
    named = {_destination(place, name): place.home / name for name in oracle.files}
    lacking = {inner: source for inner, source in named.items() if inner and not (tree / inner).exists()}
    scripts = {
        (_within(Path(word.text), place.repo) if word.text.startswith("/") else None) or Path(word.text)
        for word in (*words(oracle.target), *words(oracle.setup))
        if word.is_run_by_path and JUDGING.search(Path(word.text).name)
    }
    place.suspects = apply_guarded(tree, patch, oracle.protect, scripts, undo)
    for inner, source in lacking.items():
        # Any other folder that git does not have, such as `build`, was made from the user's own code.
        if JUDGING.search(inner.name) or (source.is_file() and not os.path.lexists(tree / inner)):
            lay(source, tree, inner)
    for name in oracle.tests:
        lay(place.home / name, tree, _destination(place, name) or Path(Path(name).name))


def _destination(place: Checkout, name: str) -> Path | None:
    outside = Path(name) if _is_plain(name) and not _TOOLS.search(name) else None
    return _within(place.home / name, place.repo) or outside


def _checkout_variables(place: Checkout, base: Base) -> dict[str, str | None]:
    hook = place.scratch / "python"
    hook.mkdir()
    shutil.copyfile(Path(__file__).with_name("redirect.py"), hook / "sitecustomize.py")
    return {
        **dict.fromkeys(os.environ.keys() - environment().keys()),
        "PYTHONPATH": _python_path(hook),
        "KBEST_REPO": base.repo,
        "KBEST_CHECKOUT": str(place.cwd),
    }
