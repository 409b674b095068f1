"""Where an oracle runs: a fresh folder with a copy of its files."""

import os
import re
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path

from kbest_tui.model.settings import Oracle
from kbest_tui.oracles.files import is_large, lay

_TOOLS = re.compile(r"(?:^|/)(?:node_modules|\.?venv[^/]*|\.?env|\.tox|\.pixi)/")


@dataclass
class Workspace:
    """The folder that one check runs in. It lies in temporary space, where confined commands may write."""

    home: Path
    """The user's folder that the oracle's relative paths start from."""
    cwd: Path
    scratch: Path
    """For kbest's own files, outside `cwd`."""
    env: dict[str, str | None] = field(default_factory=dict)

    def after_setup(self) -> None:
        """Is called once the oracle's setup command has succeeded here."""


def _is_plain(name: str) -> bool:
    return not name.startswith(("/", "../"))


@contextmanager
def folder_for(oracle: Oracle) -> Iterator[Workspace]:
    """Makes a fresh folder with a copy of the oracle's files."""
    with tempfile.TemporaryDirectory(prefix="kbest-", ignore_cleanup_errors=True) as scratch:
        folder = Workspace(Path(oracle.folder), Path(scratch, "work"), Path(scratch))
        folder.cwd.mkdir()
        _furnish(folder, oracle)
        yield folder


def _furnish(folder: Workspace, oracle: Oracle) -> None:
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
    folder.env["PYTHONPATH"] = python_path(folder.cwd, *scripts)


def python_path(*first: Path) -> str:
    return os.pathsep.join(filter(None, (*map(str, first), os.environ.get("PYTHONPATH"))))
