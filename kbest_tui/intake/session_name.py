"""The default name of the session for some inputs."""

import os
import re
from collections.abc import Sequence
from pathlib import Path

from kbest_tui.intake.files import File
from kbest_tui.intake.native import is_native
from kbest_tui.intake.records import records
from kbest_tui.intake.vocabulary import MODEL
from kbest_tui.model.encoding import digest
from kbest_tui.model.errors import KbestError


def session_name(inputs: Sequence[str]) -> str:
    """The default name of these inputs' session.

    A file's own name may be its author's, so only a folder's is used, or that of a file of sets.
    """
    paths = sorted({Path(name).resolve() for name in inputs if name != "-"})
    if not paths:
        return "stdin"
    # The digest keeps a/sets.jsonl and b/sets.jsonl from resuming each other's sessions.
    relative = [os.path.relpath(path) for path in paths]
    mark = digest(relative)[:6]
    if len(paths) > 1 or MODEL.search(paths[0].name) or not (paths[0].is_dir() or _holds_sets(paths[0])):
        return f"files-{mark}"
    stem = paths[0].name if paths[0].is_dir() else Path(paths[0].name.removesuffix(".gz")).stem
    safe = re.sub(r"[^\w.-]+", "-", stem).strip(".-")[:50]
    return safe if safe and safe == stem and paths[0].parent == Path.cwd() else f"{safe or 'files'}-{mark}"


def _holds_sets(path: Path) -> bool:
    try:
        return path.is_file() and is_native(next(records(File(str(path))), ("", None))[1])
    except KbestError:
        return False
