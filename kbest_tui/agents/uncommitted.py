"""Finds the user's uncommitted work, apart from kbest's own sessions."""

import re
from contextlib import suppress
from pathlib import Path

from kbest_tui.agents import project
from kbest_tui.git.changes import differ
from kbest_tui.git.ignored import untracked
from kbest_tui.git.paths import is_within
from kbest_tui.git.repository import uncommitted
from kbest_tui.model.candidates import MAX_CONTENT_BYTES, Base
from kbest_tui.model.errors import KbestError
from kbest_tui.session.add import HOME


def uncommitted_patch(base: Base, session: Path) -> str:
    """All that the user's tree holds beyond the base's commit, staged or not, as a patch."""
    repo = Path(base.repo)
    globs = ["/" + re.sub(r"([][*?\\])", r"\\\1", folder) for folder in _sessions(repo, session)]
    with differ(base) as diff:
        patch = diff.patch(diff.snapshot(repo), [HOME.name, *globs])
    if len(patch) > MAX_CONTENT_BYTES:
        raise KbestError(
            f"your uncommitted work is over {MAX_CONTENT_BYTES >> 20} MiB."
            " Commit its largest files, or ignore them and use --carry."
        )
    return patch


def unseen_work(base: Base, session: Path, brief: str) -> list[str]:
    """The changed and new paths that a checkout of the commit lacks, but for kbest's own and the brief's."""
    repo = Path(base.repo)
    if not (paths := uncommitted(repo)):
        return []
    own = {project.FILE, *_sessions(repo, session)}
    return [
        path
        for path in (listed.rstrip("/") for listed in paths)
        if not (is_within(path, own) or HOME.name in Path(path).parts or _holds(repo / path, brief))
    ]


def _sessions(repo: Path, session: Path) -> set[str]:
    """The folders of this session and of any other that is not committed, as they hold authors' names."""
    folders = [repo / Path(path).parent for path in untracked(str(repo)) if Path(path).name == "session.toml"]
    inside = (folder for folder in (*folders, session.resolve()) if repo in folder.parents)
    return {str(folder.relative_to(repo)) for folder in inside}


def _holds(file: Path, text: str) -> bool:
    data = text.encode(errors="replace")
    with suppress(OSError):
        return file.stat().st_size == len(data) and file.read_bytes() == data
    return False
