"""Packs what jobs need of the user's disk. A worker unpacks it into a mirror with the same layout."""

import os
import re
import tarfile
from collections.abc import Iterator
from functools import cache
from pathlib import Path

from kbest_tui.git.checkout import fetch_missing, submodules
from kbest_tui.git.command import ask, git, git_path
from kbest_tui.git.ignored import INCLUDE_FILE, carried
from kbest_tui.git.inherited import read_config
from kbest_tui.model.candidates import Base, CandidateSet
from kbest_tui.model.checks import Check
from kbest_tui.model.errors import KbestError
from kbest_tui.model.settings import Oracle
from kbest_tui.oracles.cluster.mirror import COMMIT_SUFFIX, EXCLUDE_SUFFIX, given_paths
from kbest_tui.oracles.files import NODE_MODULES, environment_of, files_in, text_of, walk
from kbest_tui.process.script_path import SCRIPT_SUFFIXES


class Parcels:
    """Makes each archive once, in `folder`. An archive's members go by their absolute paths."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._made: dict[object, str] = {}
        self._of_base = cache(self._pack_base)

    def path(self, name: str) -> Path:
        return self._folder / name

    def needed_by(self, check: Check, original: CandidateSet) -> tuple[str, ...]:
        """Returns the names of a check's archives. `original` is its set, still with authors."""
        oracle, base = check.oracle, check.set.base
        if oracle not in self._made:
            self._made[oracle] = self._pack_oracle(oracle, original) if oracle.files else ""
        of_base = self._of_base(Base(base.repo, base.commit, carry=base.carry)) if base else ""
        return tuple(filter(None, (self._made[oracle], of_base)))

    def _new(self) -> tuple[str, tarfile.TarFile]:
        name = f"{sum(1 for _ in self._folder.iterdir())}.tar"
        return name, tarfile.open(self.path(name), "w")

    def _pack_oracle(self, oracle: Oracle, original: CandidateSet) -> str:
        name, archive = self._new()
        with archive:
            for source in _travelling(oracle):
                if source.name == NODE_MODULES:
                    archive.add(source.resolve(), source)
                    continue
                for folder, _ in walk(source):
                    archive.add(folder.resolve(), folder, recursive=False)
                for file in files_in(source):
                    _require_no_input(file, original, oracle)
                    archive.add(file.resolve(), file)
        return name

    def _pack_base(self, base: Base) -> str:
        name, archive = self._new()
        repo = Path(base.repo)
        paths = [path for path in carried(base) if not environment_of(repo / path)]
        with archive:
            self._pack_commit(archive, repo, base.commit)
            for path in (*paths, INCLUDE_FILE):
                if os.path.lexists(repo / path):
                    archive.add(repo / path)
            if (attributes := git_path(repo, "info/attributes")).is_file():
                archive.add(attributes.resolve(), repo / ".git/info/attributes")
            # The mirror has no .gitignore, and a checkout carries only what is ignored.
            listing = self._folder / "exclude"
            listing.write_bytes(b"".join(b"/%s\n" % _as_pattern(path) for path in paths))
            archive.add(listing, repo / f".git/info/{name}{EXCLUDE_SUFFIX}")
            listing.unlink()
        return name

    def _pack_commit(self, archive: tarfile.TarFile, repo: Path, commit: str) -> None:
        """Adds a git pack of one commit without its history, and the same for its submodules."""
        config = read_config(str(repo))
        if any(key.startswith("filter.") for key in config) and ask(
            repo, "grep", "-lE", r"^[^#].*\sfilter=", commit, "--", "*.gitattributes"
        ):
            raise KbestError(f"{repo} uses git filters, such as LFS, which cannot travel to a cluster.")
        fetch_missing(str(repo), commit, config)
        objects = git(repo, "rev-list", "--objects", "--no-object-names", "--no-walk", commit)
        prefix = self._folder / "pack"
        git(repo, "-c", "pack.packSizeLimit=0", "pack-objects", "--quiet", str(prefix), stdin=objects)
        for file in sorted(
            self._folder.glob("pack-*"), reverse=True
        ):  # Git sees a pack once it has an index.
            archive.add(file, repo / ".git/objects/pack" / file.name)
            file.unlink()
        archive.addfile(tarfile.TarInfo(f"{repo}/.git/{commit}{COMMIT_SUFFIX}".lstrip("/")))
        for path, inner in submodules(repo, commit).items():
            if (repo / path / ".git").exists() and ask(repo / path, "rev-parse", "-q", f"{inner}^{{commit}}"):
                self._pack_commit(archive, repo / path, inner)


def _travelling(oracle: Oracle) -> Iterator[Path]:
    """Yields the paths that a worker gets. An absolute path in a command means the worker's own disk."""
    for name in oracle.files:
        source = Path(os.path.normpath(Path(oracle.folder, name)))
        if name.startswith("/") and name not in given_paths(oracle):
            continue
        if environment_of(source):
            raise KbestError(
                f"the oracle {oracle.name} uses {name}, and an environment cannot travel to a cluster."
                " Name a program that the workers have, or make the environment with --setup."
            )
        yield source


def _require_no_input(file: Path, original: CandidateSet, oracle: Oracle) -> None:
    """Refuses a file that holds one of the set's candidates together with its author or an answer key."""
    if file.suffix in SCRIPT_SUFFIXES:
        return
    text = f"{file.name}\n{text_of(file)}"
    for candidate in original.candidates:
        word = max(re.findall(r"\w+", str(candidate.original), re.ASCII), key=len, default="")
        telling = (len(candidate.author) > 2 and candidate.author in text) or '"correct":' in text
        if telling and word and word in text and original.id in text:
            raise KbestError(
                f"the oracle {oracle.name} uses {file}, which holds candidates with their authors or their"
                " key, and workers must get neither. Move it out of the check's files."
            )


def _as_pattern(path: str) -> bytes:
    return re.sub(rb"([\\*?\[ ])", rb"\\\1", os.fsencode(path))
