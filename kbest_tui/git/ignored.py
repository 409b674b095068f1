"""Lists the files of the user's tree that no commit has. A folder stands for all that is in it."""

from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path, PurePosixPath

from kbest_tui.git.command import GitError, ask, git, null_separated
from kbest_tui.git.paths import is_within
from kbest_tui.model.candidates import Base
from kbest_tui.model.errors import KbestError

INCLUDE_FILE = ".worktreeinclude"


def ignored(repo: str) -> list[str]:
    """The paths that git ignores."""
    return _listed(repo, "--ignored", "--exclude-standard")


def untracked(repo: str) -> list[str]:
    """The new paths that git does not ignore."""
    listed = ask(repo, "ls-files", "-z", "--others", "--exclude-standard")
    return [path.rstrip("/") for path in listed.split("\0")[:-1]]


def carried(base: Base) -> list[str]:
    """The ignored paths that `.worktreeinclude` or the base's own globs name."""
    return _ignored_matches(base.repo, _globs(base))


def declined(base: Base) -> list[str]:
    """The ignored paths that a glob starting with `!` names, which the user means checkouts to lack."""
    return _ignored_matches(base.repo, [glob[1:] for glob in _globs(base) if glob.startswith("!")])


def _globs(base: Base) -> list[str]:
    file = Path(base.repo, INCLUDE_FILE)
    lines = file.read_text("utf-8-sig", "surrogateescape").splitlines() if file.is_file() else []
    if any("\0" in line for line in lines):
        raise KbestError(f"{file} is not UTF-8 text. Save it as that.")
    return [*(line.rstrip() for line in lines if line.strip() and not line.startswith("#")), *base.carry]


def _ignored_matches(repo: str, globs: Iterable[str]) -> list[str]:
    flags = [f"--exclude={glob}" for glob in globs]
    if not flags:
        return []
    named = set(_listed(repo, "--ignored", *flags))
    with suppress(GitError):  # It fails if it finds none.
        # Usually all are ignored, which spares a second walk of the tree.
        found = git(
            repo, "check-ignore", "--no-index", "-z", "--stdin", stdin=null_separated(f"./{p}" for p in named)
        )
        if found.count("\0") == len(named):
            return sorted(named)
    all_ignored = set(ignored(repo) if named else ())
    both = {path for path in named if is_within(path, all_ignored)}
    return sorted(both | {path for path in all_ignored if is_within(path, named)})


def _listed(repo: str, *flags: str) -> list[str]:
    listed = ask(repo, "ls-files", "-z", "--others", "--directory", *flags)
    paths = {path.rstrip("/") for path in listed.split("\0")[:-1]}
    # Git lists a folder that holds only ignored files, and then the files too. A folder that ignores itself,
    # as a virtual environment does, is taken whole. For any other, the files say more.
    whole = {path for path in paths if f"{path}/.gitignore" in paths}
    paths = {path for path in paths if not is_within(str(PurePosixPath(path).parent), whole)}
    holders = {str(parent) for path in paths for parent in PurePosixPath(path).parents}
    return sorted(paths - holders)
