"""Notices edits to the files that an oracle uses, which make its verdicts stale."""

import hashlib
import os
from collections.abc import Callable, Iterable
from functools import cache
from pathlib import Path, PurePosixPath

from msgspec.structs import replace

from kbest_tui.model.candidates import Base
from kbest_tui.model.encoding import digest
from kbest_tui.model.settings import Oracle
from kbest_tui.oracles.files import NODE_MODULES, files_in, home_of
from kbest_tui.oracles.fingerprint_format_1 import fingerprint_in_format_1
from kbest_tui.oracles.used_files import named_files, used_files


def has_changed(oracle: Oracle, session: Path) -> bool:
    """Says whether a file that the oracle uses has changed since its fingerprint was taken.

    If none of its files is here, as in a colleague's copy of the session, its verdicts hold.
    """
    home = home_of(oracle, session)
    if not oracle.fingerprint or _is_elsewhere(oracle, home):
        return False
    if not oracle.contents:
        return fingerprint_in_format_1(oracle.files, home) != oracle.fingerprint
    return _contents(used_files(oracle, home), home) != oracle.contents


def with_fingerprint(oracle: Oracle, session: Path, base: Base | None = None) -> Oracle:
    """Returns the oracle with its files as they are now. `base` is given if it runs only in checkouts."""
    home = home_of(oracle, session)
    if oracle.traits.target in ("nothing", "name") or _is_elsewhere(oracle, home):
        return oracle
    # A session inside its project can move with it.
    inside = session.resolve().is_relative_to(home)
    oracle = replace(oracle, folder=os.path.relpath(home, session.resolve()) if inside else str(home))
    if base and oracle.base_commit and not has_changed(oracle, session):
        return oracle  # Applying a winner adds files to the user's tree, which no check has used.
    unpinned = replace(oracle, base_commit="")
    in_base = _is_in(base, home) if base and oracle.runs_code else None
    used = used_files(unpinned, home, in_base)
    contents = _contents(used, home)
    if base and in_base:
        surveyed = replace(unpinned, files=tuple(used), base_commit=base.commit)
    else:
        kept = (*named_files(oracle, home), *filter(os.path.isabs, used))
        surveyed = replace(unpinned, files=tuple(dict.fromkeys(kept)))
    if oracle.contents:
        holds = contents == oracle.contents
    else:
        holds = bool(oracle.fingerprint) and not has_changed(oracle, session)
    return replace(surveyed, contents=contents, fingerprint=oracle.fingerprint if holds else contents)


def _is_elsewhere(oracle: Oracle, home: Path) -> bool:
    """Says whether none of the oracle's own files is here. A program such as /bin/sh is everywhere."""
    names = [name for name in oracle.files if not name.startswith("/")] or oracle.files
    return bool(names) and not any(os.path.lexists(home / name) for name in names)


def _contents(names: Iterable[str], home: Path) -> str:
    """Digests the files' names and bytes. Installed npm packages are too many to read each time."""
    found = {
        os.path.normpath(name / file.relative_to(home / name)): _checksum(file)
        for name in names
        if PurePosixPath(name).name != NODE_MODULES
        for file in files_in(home / name)
    }
    return digest(found)


def _checksum(file: Path) -> str:
    try:
        with file.open("rb") as opened:
            return hashlib.file_digest(opened, "sha256").hexdigest()
    except OSError:
        return "unreadable"


def _is_in(base: Base, home: Path) -> Callable[[str], bool]:
    """Returns a test of whether the base commit has a path, given from `home`."""
    from kbest_tui.git.command import ask

    @cache
    def in_base(name: str) -> bool:
        inner = os.path.relpath(home / name, Path(base.repo).resolve())
        if inner.startswith(".."):
            inner = str(Path(base.folder, name))
        return bool(base.repo and ask(base.repo, "--literal-pathspecs", "ls-tree", base.commit, "--", inner))

    return in_base
