"""Fills a check's folder with copies of the oracle's files, and puts a used folder back as it was."""

# For many small files, pathlib would take longer than the copying.
# ruff: noqa: PTH102, PTH115, PTH117, PTH118, PTH120, PTH211

import os
import shutil
import stat
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path, PurePosixPath
from typing import Literal, NamedTuple

from kbest_tui.model.settings import Oracle
from kbest_tui.oracles.files import NODE_MODULES, environment_of, remove, walk, write_launcher
from kbest_tui.oracles.mentions import words_in_command
from kbest_tui.process.folder_watch import FolderWatch, holds_files_open

Signature = tuple[int, ...]

_MANY_FILES = 100
_MANY_BYTES = 4 << 20


class _Entry(NamedTuple):
    kind: Literal["folder", "file", "link", "launcher"]
    source: str = ""


class CopyPlan:
    """What a check's folder starts with, by paths from its root."""

    def __init__(self, oracle: Oracle) -> None:
        home = Path(oracle.folder)
        names = [name for name in oracle.files if not os.path.isabs(name)]
        # The working folder lies as deep as need be for a name such as `../check.py` to stay in the root.
        depth = max((PurePosixPath(name).parts.count("..") for name in names), default=0)
        self.cwd = os.path.join("work", *(("up",) * depth + home.parts[1:])[len(home.parts) - 1 :])
        self._entries: dict[str, _Entry] = {}
        self._add(self.cwd, _Entry("folder"))
        made_by_setup = {home / word for word in words_in_command(oracle.setup)}
        for name in names:
            if environment_of(home / name) not in made_by_setup:
                self._add_all(home / name, os.path.normpath(f"{self.cwd}/{name}"))
        outside = [name for name in oracle.with_files if not (home / name).is_relative_to(home)]
        for name in (*outside, *(name for name in oracle.tests if name.startswith(("/", "../")))):
            self._add_all(home / name, f"{self.cwd}/{Path(name).name}")

    def is_heavy(self) -> bool:
        """Says whether restoring a used folder costs less than filling a new one."""
        files = [entry.source for entry in self._entries.values() if entry.kind == "file"]
        return len(files) > _MANY_FILES or sum(map(os.path.getsize, files)) > _MANY_BYTES

    def folders(self, root: Path) -> list[str]:
        """Returns `root` and every folder that `fill` makes in it."""
        inner = (name for name, entry in self._entries.items() if entry.kind == "folder")
        return [str(root), *(f"{root}/{name}" for name in inner)]

    def fill(self, root: Path) -> None:
        self._make(root, self._entries)

    def restore(self, root: Path, made: dict[str, Signature]) -> None:
        """Makes `root` as `fill` would. `made` says what was last put there, and is brought up to date."""
        missing = dict.fromkeys(self._entries)
        folders = [""]
        for folder in folders:
            for found in list(os.scandir(f"{root}/{folder}")):
                name = folder + found.name
                if made.get(name) != _signature(found.stat(follow_symlinks=False)):
                    remove(Path(found.path))
                    continue
                del missing[name]
                if self._entries[name].kind == "folder":
                    folders.append(f"{name}/")
        self._make(root, missing)
        made.update((name, _signature(os.lstat(f"{root}/{name}"))) for name in missing)

    def _make(self, root: Path, names: Iterable[str]) -> None:
        for name in names:
            (kind, source), path = self._entries[name], f"{root}/{name}"
            if kind == "folder":
                os.mkdir(path)
            elif kind == "file":
                shutil.copy2(source, path)
            elif kind == "link":
                os.symlink(source, path)
            else:
                write_launcher(Path(path), source)

    def _add_all(self, source: Path, name: str) -> None:
        if source.name == NODE_MODULES:
            self._add_packages(str(source), name)
        elif source.is_file():
            # An environment's programs work only where they were installed.
            in_place = environment_of(source) and os.access(source, os.X_OK)
            if NODE_MODULES not in PurePosixPath(name).parts:
                self._add(name, _Entry("launcher" if in_place else "file", str(source)))
        else:
            for folder, files in walk(source):
                inner = os.path.normpath(name / folder.relative_to(source))
                self._add(inner, _Entry("folder"))
                self._entries.update(
                    (f"{inner}/{file}", _Entry("file", f"{folder}/{file}")) for file in files
                )

    def _add_packages(self, source: str, name: str) -> None:
        """Adds installed npm packages, whose links to each other must stay links."""
        self._add(name, _Entry("folder"))
        for found in os.scandir(source):
            inner = f"{name}/{found.name}"
            if found.is_symlink() and self._stays_inside(inner, target := os.readlink(found)):
                self._entries[inner] = _Entry("link", target)
            elif found.is_symlink():
                self._add_all(Path(found), inner)
            elif found.is_dir():
                self._add_packages(found.path, inner)
            elif found.is_file():
                self._entries[inner] = _Entry("file", found.path)

    def _stays_inside(self, link: str, target: str) -> bool:
        reached = os.path.normpath(os.path.join(os.path.dirname(link), target))
        return reached in self._entries or reached.startswith(link.partition(NODE_MODULES)[0] + NODE_MODULES)

    def _add(self, name: str, entry: _Entry) -> None:
        if (folder := os.path.dirname(name)) and folder not in self._entries:
            self._add(folder, _Entry("folder"))
        self._entries[name] = entry


class ImportedCopy:
    """The folder that a process has imported a python oracle from, and how it stood just afterwards."""

    def __init__(self, root: Path, importer: int) -> None:
        self._root = root
        self._as_imported, self._folders = _scan(root)
        self._watch = FolderWatch()
        # A watch would miss writes through a memory map of a file that the importer keeps open.
        self._is_watched = len(self._as_imported) > _MANY_FILES and not holds_files_open(importer, root)
        self._watch_anew()

    def has_changed(self) -> bool:
        if not self._watch.may_have_changed():
            return False
        self._watch_anew()
        return _scan(self._root)[0] != self._as_imported

    def close(self) -> None:
        self._watch.close()

    def _watch_anew(self) -> None:
        if self._is_watched:
            self._watch.start(self._folders)


def _scan(root: Path) -> tuple[dict[str, Signature], list[str]]:
    """Returns the signature of all that can be read under `root`, by path, and the folders that hold it."""
    found: dict[str, Signature] = {}
    folders = [str(root)]
    for folder in folders:
        with suppress(OSError):
            for entry in list(os.scandir(folder)):
                found[entry.path] = _signature(entry.stat(follow_symlinks=False))
                if entry.is_dir(follow_symlinks=False):
                    folders.append(entry.path)
    return found, folders


def _signature(status: os.stat_result) -> Signature:
    """Returns what changes whenever a file does. A folder's contents are looked at one by one."""
    if stat.S_ISDIR(status.st_mode):
        return status.st_ino, status.st_mode
    return status.st_ino, status.st_mode, status.st_size, status.st_mtime_ns, status.st_ctime_ns
