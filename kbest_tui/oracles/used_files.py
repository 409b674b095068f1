"""Lists the user's files that an oracle uses: those that it names, and those that they name in turn.

A check's folder gets a copy of these files and no others, and the fingerprint covers the same list. So a
check cannot use a file, by a relative path, whose edits would go unnoticed.
"""

# Any word may be tried as a path, and pathlib raises on one that is too long.
# ruff: noqa: PTH110, PTH111, PTH113, PTH117, PTH118, PTH207, PTH208

import os
import re
from collections.abc import Callable, Iterable, Iterator
from functools import cache
from glob import glob
from itertools import islice
from pathlib import Path, PurePosixPath

from kbest_tui.model.settings import Oracle
from kbest_tui.oracles.files import NODE_MODULES, files_in, is_installed, own_files
from kbest_tui.oracles.mentions import Mention, mentions_in, words_in_command
from kbest_tui.process.script_path import SCRIPT_SUFFIXES

_RUNS_PYTHON = re.compile(r"(?i)python|pytest|\s-[mc]\s")
_SCRIPTS_READ_IN_A_FOLDER = 500
_MOST_FILES = 20_000
_MOST_BYTES = 256 << 20
"""Past these limits, a folder that only a script mentions is left out. The mention may be chance."""


def named_files(oracle: Oracle, home: Path) -> list[str]:
    """Returns the files and folders that the oracle's declaration names, or named when it was last seen."""
    names = [*oracle.files, *(name for name in own_files(oracle) if not _is_function(name, oracle))]
    names = [_from_home(name, home) if name in oracle.with_files else name for name in names]
    if oracle.traits.target == "function":
        names.append(function_file(oracle, home))
    line = f"{oracle.setup}\n{oracle.target}" if oracle.traits.target == "command" else oracle.setup
    for word in words_in_command(line):
        # A word may name a module, as in `python -m checks.sums`, but `ruff check` names no `check.py`.
        modules = (f"{word}.py", f"{word.replace('.', '/')}.py") if _RUNS_PYTHON.search(line) else ()
        for spelling in (word, *modules):
            if found := _existing(spelling, home):
                names += (name for name in found if not os.path.isabs(name) or _is_input(name, oracle, home))
                break
    return list(dict.fromkeys(names))


def used_files(oracle: Oracle, home: Path, in_base: Callable[[str], bool] | None = None) -> list[str]:
    """Returns all that the oracle uses, by paths from `home` or absolute ones.

    `in_base` is given for an oracle that runs in checkouts, and says whether those have a path already.
    """
    if oracle.base_commit:
        return list(oracle.files)
    search = _Search(oracle, home, in_base)
    given = {*own_files(oracle), *(_from_home(name, home) for name in oracle.with_files)}
    for name in named_files(oracle, home):
        if name in given or oracle.traits.target == "function" or not search.checkout_has(name):
            search.add(name)
    return list(search.found)


def function_file(oracle: Oracle, home: Path) -> str:
    """Returns the path of a python oracle's file from `home`, however it was declared."""
    return os.path.relpath(home / oracle.target.rpartition(":")[0], home)


def _from_home(name: str, home: Path) -> str:
    return os.path.relpath(home / name, home) if (home / name).is_relative_to(home) else name


def _is_function(name: str, oracle: Oracle) -> bool:
    return oracle.traits.target == "function" and name == oracle.target.rpartition(":")[0]


class _Search:
    """Follows mentions from file to file."""

    def __init__(self, oracle: Oracle, home: Path, in_base: Callable[[str], bool] | None) -> None:
        self.found: dict[str, None] = {}
        self._oracle, self._home, self._in_base = oracle, home, in_base
        self._listing = cache(self._list)

    def checkout_has(self, name: str) -> bool:
        """Says whether a checkout has its own version of a path, from git or from what it carries."""
        if not self._in_base or os.path.isabs(name):
            return False
        return self._in_base(name) or is_installed(self._home / name)

    def add(self, first: str) -> None:
        waiting = [first]
        for name in waiting:
            if name in self.found or any(str(above) in self.found for above in _folders_above(name)):
                continue
            self.found[name] = None
            path = self._home / name
            if NODE_MODULES in PurePosixPath(name).parts and not os.path.isabs(name):
                waiting.append(name.partition(NODE_MODULES)[0] + NODE_MODULES)
            elif (path / NODE_MODULES).exists() and not self._in_base:
                self.found[os.path.normpath(f"{name}/{NODE_MODULES}")] = None
            # The tests that are laid over a checkout import the checkout's code, not the user's.
            if not is_installed(path) and not (self._in_base and name in self._oracle.tests):
                waiting += self._mentioned_by(name)

    def _mentioned_by(self, name: str) -> Iterator[str]:
        path = self._home / name
        scripts = (file for file in files_in(path) if file == path or file.suffix in SCRIPT_SUFFIXES)
        for script in islice(scripts, _SCRIPTS_READ_IN_A_FOLDER):
            folders = _folders_above(os.path.normpath(name / script.relative_to(path)))
            near = folders[:1] if os.path.isabs(name) else folders
            for mention in dict.fromkeys(mentions_in(script)):
                for folder in near:
                    yield from (
                        found
                        for found in self._resolve(mention, str(folder), script.suffix)
                        if self._is_wanted(found, mention)
                    )

    def _resolve(self, mention: Mention, folder: str, suffix: str) -> Iterator[str]:
        word = mention.word
        if mention.use == "npm package":
            if os.path.exists(self._home / folder / NODE_MODULES / word):
                yield os.path.normpath(f"{folder}/{NODE_MODULES}")
            return
        if word.startswith(("/", "~/")):
            found = _existing(word, self._home)
            yield from (n for n in found if os.path.isfile(n) and _is_input(n, self._oracle, self._home))
            return
        # A module is named without its suffix.
        suffixes = dict.fromkeys(["", suffix, ".js", ".json"] if word.startswith(".") else ["", suffix])
        for spelling in (word + ending for ending in suffixes):
            if "*" in spelling or "/" in spelling or spelling in self._listing(folder):
                yield from _existing(os.path.join(folder, spelling), self._home)

    def _is_wanted(self, name: str, mention: Mention) -> bool:
        # A function's file is loaded from a copy of the user's folder. Only then does it enter a checkout.
        from_checkout = self._oracle.traits.target != "function" or mention.use == "import in a function"
        if name in self.found or (from_checkout and self.checkout_has(name)):
            return False
        if NODE_MODULES in PurePosixPath(name).parts:
            return mention.use == "npm package" or "/.bin/" in name
        path = self._home / name
        return not path.is_dir() or (not _holds(path, self._home) and _is_modest(path))

    def _list(self, folder: str) -> frozenset[str]:
        try:
            return frozenset(os.listdir(self._home / folder))
        except OSError:
            return frozenset()


def _existing(word: str, home: Path) -> list[str]:
    """Returns the paths that a word or a pattern names. `.` and `..` alone name none."""
    name = os.path.expanduser(word)
    if not name.strip("*./") or "\0" in name or name.startswith("*/"):
        return []
    if "*" in name:
        return [os.path.normpath(found) for found in sorted(glob(name, root_dir=home))]
    name = os.path.normpath(name)
    return [name] if name.strip("./") and os.path.exists(home / name) else []


def _is_input(name: str, oracle: Oracle, home: Path) -> bool:
    """Says whether an absolute path holds something that the check reads.

    That is settled when the oracle is declared. A path that is empty then is where the check writes.
    """
    path = Path(name)
    if oracle.fingerprint or any(map(path.is_relative_to, (*oracle.allow_write, "/dev", "/proc", "/sys"))):
        return False
    if path.is_dir():
        return not _holds(path, home) and len(path.parts) > 3 and any(files_in(path)) and _is_modest(path)
    return path.is_file() and path.stat().st_size > 0 and os.access(path, os.R_OK)


def _holds(folder: Path, home: Path) -> bool:
    return home.is_relative_to(folder.resolve())


def _is_modest(folder: Path) -> bool:
    files = list(islice(files_in(folder), _MOST_FILES))
    return len(files) < _MOST_FILES and _size(files) <= _MOST_BYTES


def _size(files: Iterable[Path]) -> int:
    return sum(file.stat().st_size for file in files)


def _folders_above(name: str) -> list[PurePosixPath]:
    """Returns the folders that hold a path, nearest first, as far up as its name goes."""
    folders = list(PurePosixPath(name).parents)
    return folders[: len(folders) - PurePosixPath(name).parts.count("..")]
