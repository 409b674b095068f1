"""Facts about the paths in a working tree."""

from collections.abc import Collection
from pathlib import Path, PurePosixPath


def is_inside(path: str) -> bool:
    """Whether a relative path stays among a working tree's own files."""
    parts = PurePosixPath(path.casefold()).parts
    return bool(parts) and "\0" not in path and not {"/", "..", ".git"}.intersection(parts)


def is_file(path: Path) -> bool:
    """Whether there is a file or a link at the path. What lies beyond a link to a folder does not count."""
    return (path.is_symlink() or path.is_file()) and path.parent.resolve() == path.parent


def is_within(path: str, others: Collection[str]) -> bool:
    """Whether the path is one of the others, or lies inside one."""
    return path in others or any(str(parent) in others for parent in PurePosixPath(path).parents)
