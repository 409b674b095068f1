"""Which repository, and which commit of it, the patches in an input are for."""

from pathlib import Path
from typing import NamedTuple


class GitOptions(NamedTuple):
    """What --git, --repo, --base, --exclude and --carry say."""

    git: bool = False
    repo: Path | None = None
    base: str = ""
    exclude: tuple[str, ...] = ()
    carry: tuple[str, ...] = ()
