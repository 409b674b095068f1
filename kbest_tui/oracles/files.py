"""The user's files that an oracle is made of."""

import hashlib
import os
import re
import shutil
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

from msgspec.structs import replace

from kbest_tui.model.encoding import digest
from kbest_tui.model.errors import KbestError
from kbest_tui.model.settings import Oracle
from kbest_tui.oracles.command_parser import words

_MANY_FILES = 2_000
_MANY_BYTES = 32 * 1024 * 1024
_NOT_THE_USERS = frozenset(
    {".git", "__pycache__", "node_modules", ".pytest_cache", ".mypy_cache", ".DS_Store"}
)
_IMPORT = re.compile(r"^\s*(?:from|import)\s+\.?(\w+)", re.MULTILINE)
_REFERENCE = re.compile(r'"\$ref"\s*:\s*"([^"#:]+)["#]')


def home_of(oracle: Oracle, session: Path) -> Path:
    return (session / oracle.folder).resolve()


def with_fingerprint(oracle: Oracle, session: Path) -> Oracle:
    """With its files as they are now. If none is here, as in a colleague's copy, its verdicts hold."""
    if oracle.traits.target in ("nothing", "name"):
        return oracle
    home = home_of(oracle, session)
    files = tuple(dict.fromkeys((*oracle.files, *_named(oracle, home))))
    if files and not any((home / name).exists() for name in files):
        return oracle
    contents = {name: [_content(file) for file in _parts(home / name)] for name in files}
    # A session inside its project can move with it.
    inside = session.resolve().is_relative_to(home)
    folder = os.path.relpath(home, session.resolve()) if inside else str(home)
    return replace(oracle, folder=folder, files=files, fingerprint=digest(contents))


def require_files(oracle: Oracle, home: Path, *, in_checkout: bool = False) -> None:
    """A checkout has its own copy of most that a command line names."""
    for name in (*own_files(oracle), *(() if in_checkout else oracle.files)):
        if not (home / name).exists():
            raise KbestError(
                f"the oracle {oracle.name} needs {home / name}, which is not there."
                " Declare it again from the folder that has its files."
            )


def own_files(oracle: Oracle) -> list[str]:
    target = {"schema": [oracle.target], "python": [oracle.target.rpartition(":")[0]]}
    return [*target.get(oracle.kind, ()), *oracle.tests]


def _named(oracle: Oracle, home: Path) -> Iterator[str]:
    yield from own_files(oracle)
    for word in (*words(oracle.setup), *words(oracle.target if oracle.traits.target == "command" else "")):
        if word.role == "module":
            yield from (name for name in (f"{word.text}.py",) if (home / name).is_file())
        for name in word.paths(home):
            path = home / name
            if not Path(name).is_absolute() or word.role == "script" or word.role == "program":
                yield name
            elif path.is_file() and path.stat().st_size and not oracle.fingerprint:
                yield name  # One that was empty or absent at first is where the command writes.


def files_in(path: Path) -> Iterator[Path]:
    """Passes over caches, and over sessions, which hold authors and the key."""
    if path.is_file():
        yield path
    for folder, folders, names in os.walk(path):
        if "session.toml" in names or "pyvenv.cfg" in names:
            folders.clear()
            continue
        folders[:] = sorted(set(folders) - _NOT_THE_USERS)
        yield from filter(Path.is_file, (Path(folder, name) for name in sorted(set(names) - _NOT_THE_USERS)))


def _parts(path: Path) -> list[Path]:
    """With the modules that a script imports, and the schemas that a schema refers to, from beside it."""
    parts = list(islice(files_in(path), _MANY_FILES))
    for file in parts if path.is_file() else ():
        if file.suffix == ".py":
            modules = _IMPORT.findall(text_of(file))
            near = [file.parent / name for module in modules for name in (f"{module}.py", module)]
        else:
            near = [file.parent / name for name in _REFERENCE.findall(text_of(file))]
        found = (part.resolve() for place in near for part in islice(files_in(place), _MANY_FILES))
        wanted = (part for part in found if file.suffix != ".py" or part.suffix == ".py")
        parts += [part for part in dict.fromkeys(wanted) if part not in parts]
    return parts


def text_of(file: Path) -> str:
    """Enough of it to search."""
    with file.open(errors="replace") as opened:
        return opened.read(1 << 20)


def _content(file: Path) -> tuple[str, int, str]:
    with file.open("rb") as opened:
        return file.name, file.stat().st_size, hashlib.sha256(opened.read(_MANY_BYTES)).hexdigest()


def is_large(path: Path) -> bool:
    files = list(islice(files_in(path), _MANY_FILES))
    return len(files) == _MANY_FILES or sum(file.stat().st_size for file in files) > _MANY_BYTES


def lay(source: Path, tree: Path, place: Path) -> None:
    """Copies over whatever is in the way, and never through a link that a patch may have made."""
    for file in files_in(source):
        inner = place / file.relative_to(source)
        for step in (tree / parent for parent in reversed(inner.parents)):
            if step.is_symlink() or step.is_file():
                step.unlink()
            step.mkdir(exist_ok=True)
        remove(tree / inner)
        shutil.copy2(file, tree / inner)


def remove(path: Path) -> None:
    if path.is_dir() and not path.is_symlink():
        shutil.rmtree(path)
    elif os.path.lexists(path):
        path.unlink()
