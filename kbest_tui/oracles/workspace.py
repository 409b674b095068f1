"""Where an oracle runs: a folder of its own, with a copy of its files and no link to the user's."""

import os
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from kbest_tui.model.settings import Oracle
from kbest_tui.oracles.copies import CopyPlan, Signature
from kbest_tui.process.cleanup import temporary_folder
from kbest_tui.process.confinement import Confinement
from kbest_tui.process.folder_watch import FolderWatch


@dataclass
class Workspace:
    """The folder that one check runs in."""

    home: Path
    """The user's folder that the oracle's relative paths start from."""
    cwd: Path
    scratch: Path
    """For kbest's own files, outside `cwd`."""
    env: dict[str, str | None] = field(default_factory=dict)
    confinement: Confinement | None = None
    """Limits that take the place of the oracle's own."""

    @property
    def root(self) -> Path:
        """The temporary folder that holds it all, and that the check may write to."""
        return self.scratch

    def after_setup(self) -> None:
        """Is called once the oracle's setup command has succeeded here."""


class _ReusedCopy(NamedTuple):
    """A folder that serves one check after another."""

    root: Path
    made: dict[str, Signature]
    watch: FolderWatch


class Workspaces:
    """Lends out one oracle's workspaces, each to one check at a time."""

    def __init__(self, oracle: Oracle) -> None:
        self._home = Path(oracle.folder)
        self._plan = CopyPlan(oracle)
        self._reuse = self._plan.is_heavy()
        self._is_watched = oracle.kind == "python"  # A command's folder gets the candidate's file each time.
        self._idle: list[_ReusedCopy] = []
        self._stack = ExitStack()

    def close(self) -> None:
        self._stack.close()

    @contextmanager
    def lend(self) -> Iterator[Workspace]:
        with self._restored() if self._reuse else self._fresh() as root:
            cwd = root / self._plan.cwd
            # A script in a subfolder can then import what the command has put in the working folder.
            imports = os.pathsep.join(filter(None, (str(cwd), os.environ.get("PYTHONPATH"))))
            yield Workspace(self._home, cwd, root, {"PYTHONPATH": imports})

    @contextmanager
    def _fresh(self) -> Iterator[Path]:
        with temporary_folder() as root:
            self._plan.fill(root)
            yield root

    @contextmanager
    def _restored(self) -> Iterator[Path]:
        try:
            copy = self._idle.pop()
            self._restore(copy)
        except (IndexError, OSError):  # None is idle, or the last check left what cannot be removed.
            root = self._stack.enter_context(temporary_folder())
            copy = _ReusedCopy(root, {}, self._stack.enter_context(closing(FolderWatch())))
            self._restore(copy)
        yield copy.root
        self._idle.append(copy)

    def _restore(self, copy: _ReusedCopy) -> None:
        if copy.watch.may_have_changed():
            self._plan.restore(copy.root, copy.made)
            if self._is_watched:
                copy.watch.start(self._plan.folders(copy.root))


@contextmanager
def folder_for(oracle: Oracle) -> Iterator[Workspace]:
    """Makes one workspace, which goes when the block ends."""
    with closing(Workspaces(oracle)) as workspaces, workspaces.lend() as place:
        yield place
