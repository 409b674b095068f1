"""The workspace of a patch's check: a clean checkout of the base, with the patch applied."""

import os
import re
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
from kbest_tui.oracles.files import lay
from kbest_tui.oracles.mentions import words_in_command
from kbest_tui.oracles.protect_tests import apply_guarded
from kbest_tui.oracles.workspace import Workspace, python_path

# A script with such a name judges the project. One with another name may be the very thing to fix.
JUDGING = re.compile(r"(?i)(?<![a-z])(?:(?:run)?tests?|check|verify|validate|accept|grade|lint|ci\b|spec\b)")
_TOOLS = re.compile(r"(?:^|/)(?:node_modules|\.?venv[^/]*|\.?env|\.tox|\.pixi)/")


@dataclass
class Checkout(Workspace):
    """A workspace that is a checkout of the user's repository `repo`."""

    repo: Path = Path()
    suspects: list[str] = field(default_factory=list)
    """The paths of a patch that could sway a check."""


@contextmanager
def checkout_for(check: Check, undo: Collection[str] = ()) -> Iterator[Checkout]:
    """Makes a checkout with the candidate's patch, less its changes to `undo`. Raises DoesNotApply."""
    base = check.set.base
    assert base
    with checkout(base) as tree, tempfile.TemporaryDirectory(dir=tree.parent) as scratch:
        place = Checkout(Path(check.oracle.folder), tree, Path(scratch), repo=Path(base.repo).resolve())
        _patch(place, check.candidate.patch or "", check.oracle, undo)
        place.env = _checkout_variables(place, base)
        yield place


def _within(path: Path, repo: Path) -> Path | None:
    """Its place in the project, unless it is outside or is one of the user's installed tools."""
    path = Path(os.path.realpath(path.parent), path.name)
    inner = path.relative_to(repo) if path.is_relative_to(repo) else None
    return None if inner is None or ".." in inner.parts or _TOOLS.search(inner.as_posix()) else inner


def _patch(place: Checkout, patch: str, oracle: Oracle, undo: Collection[str]) -> None:
    tree = place.cwd
    named = {_destination(place, name): place.home / name for name in oracle.files}
    lacking = {inner: source for inner, source in named.items() if inner and not (tree / inner).exists()}
    words = map(Path, words_in_command(f"{oracle.setup}\n{oracle.target}"))
    scripts = {word for word in words if JUDGING.search(word.name) and os.path.isfile(tree / word)}  # noqa: PTH113
    place.suspects = apply_guarded(tree, patch, oracle.protect, scripts, undo)
    for inner, source in lacking.items():
        # Any other folder that git does not have, such as `build`, was made from the user's own code.
        if JUDGING.search(inner.name) or (source.is_file() and not os.path.lexists(tree / inner)):
            lay(source, tree, inner)
    for name in oracle.tests:
        lay(place.home / name, tree, _destination(place, name) or Path(Path(name).name))


def _destination(place: Checkout, name: str) -> Path | None:
    outside = Path(name) if not name.startswith(("/", "../")) and not _TOOLS.search(name) else None
    return _within(place.home / name, place.repo) or outside


def _checkout_variables(place: Checkout, base: Base) -> dict[str, str | None]:
    hook = place.scratch / "python"
    hook.mkdir()
    shutil.copyfile(Path(__file__).with_name("redirect.py"), hook / "sitecustomize.py")
    return {
        **dict.fromkeys(os.environ.keys() - environment().keys()),
        "PYTHONPATH": python_path(hook),
        "KBEST_REPO": base.repo,
        "KBEST_CHECKOUT": str(place.cwd),
    }
