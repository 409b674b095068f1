"""A repository `r`, and a session `s` whose winner changes, adds and deletes files in it."""

from pathlib import Path
from typing import NamedTuple

from tests.support.cli import kbest
from tests.support.repos import commit, contents, git, repository
from tests.support.sessions import choose, opened

BEFORE = {"a.txt": "1\n2\n3\n4\n5\n", "gone/b.txt": "b\n", "z.txt": "z\n"}
AFTER = {"a.txt": "1\n2\n3\n4\n5\nfixed\n", "new/n.txt": "n\n", "z.txt": "y\n"}


class TreeState(NamedTuple):
    files: dict
    folders: set
    status: str
    history: str


def winning_patch():
    repository("r", BEFORE)
    git("r", "switch", "--quiet", "-c", "work")
    commit("r", {"gone/b.txt": None, **AFTER})
    git("r", "switch", "--quiet", "main")
    kbest("add", "--git", "work", "--repo", "r", "--brief", "Fix it", "-s", "s")
    with opened() as session:
        [snapshot] = session.snapshots()
        choose(session, snapshot.set.id, answer=snapshot.set.candidates[0].id)


def tree_state():
    files = {name: data.decode() for name, (data, _) in contents("r", skip=[".git", ".filler"]).items()}
    folders = {path.name for path in Path("r").iterdir() if path.is_dir()}
    status = git("r", "--no-optional-locks", "status", "--porcelain")
    return TreeState(files, folders, status, git("r", "log", "--format=%s"))
