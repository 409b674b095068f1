"""Identifies this kbest, so that a worker with any other is refused."""

import hashlib
from functools import cache
from importlib.metadata import version
from pathlib import Path


@cache
def exact_version() -> str:
    """Returns the version with a digest of the source, as two installs from git can differ under one."""
    source = hashlib.sha256()
    for file in sorted(Path(__file__).parents[2].rglob("*.py"), key=str):
        source.update(file.read_bytes())
    return f"{version('kbest')} (source {source.hexdigest()[:8]})"
