"""Reads a file as it was before a set's patches."""

from functools import lru_cache

from kbest_tui.git.command import git
from kbest_tui.model.candidates import Base
from kbest_tui.model.errors import KbestError

# A partial clone would fetch a missing file, and so run whatever its configuration names.
_OFFLINE = {"GIT_NO_LAZY_FETCH": "1", "GIT_ALLOW_PROTOCOL": "none"}


@lru_cache(maxsize=64)
def base_lines(base: Base, path: str) -> tuple[str, ...]:
    """The lines of a file in the base's commit. There are none if the repository or the file is not here."""
    try:
        text = git(base.repo, "cat-file", "blob", "--end-of-options", f"{base.commit}:{path}", env=_OFFLINE)
    except (KbestError, ValueError):  # The ValueError is for a path that no system call takes.
        return ()
    return tuple(line.removesuffix("\r") for line in text.removesuffix("\n").split("\n"))
