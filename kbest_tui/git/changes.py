"""Turns a commit or a worktree into a patch on the base."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path

from kbest_tui.git.checkout import SUBMODULE, borrow, borrow_also, fetch_missing
from kbest_tui.git.command import STOCK, GitError, ask, git
from kbest_tui.git.inherited import read_config
from kbest_tui.git.repository import fork_point
from kbest_tui.git.snapshot import edited, grafted, snapshot
from kbest_tui.model.candidates import Base
from kbest_tui.process.cleanup import temporary_folder

Change = tuple[str, str]
"""Git's record of a path's old and new mode and content, then the path."""

_LITTER = ("__pycache__", ".DS_Store", ".aider.*history*", ".aider.tags.*", "**/.claude/settings.local.json")
"""Left by merely running code or an agent, and not ignored by every project."""


@contextmanager
def differ(base: Base, *worktrees: Path) -> Iterator["Differ"]:
    """A `Differ` for the base, which can also read the commits of the worktrees."""
    with temporary_folder() as folder:
        borrow(folder, base)
        for worktree in worktrees:
            borrow_also(folder, worktree)
        yield Differ(folder, base)


class Differ:
    """Compares trees in a scratch repository, which takes every object written and has no settings."""

    def __init__(self, scratch: Path, base: Base) -> None:
        self._scratch = scratch
        self._base = base
        self.origin = base.commit
        """The tree or commit that patches start from."""

    def snapshot(self, worktree: Path, env: Mapping[str, str] = {}, tip: str = "") -> str:
        """The tree of all that the worktree holds. `tip` is its commit, if that may have forked earlier."""
        since = tip and fork_point(self._scratch, self._base.commit, tip)
        return snapshot(self._scratch, worktree, since or self._base.commit, env)

    def patch_since_fork(self, tip: str, tree: str, exclude: Sequence[str]) -> str:
        """What `tree` changes, as work on top of `tip`, however far the base has moved on from there."""
        repo, commit = self._base.repo, self._base.commit
        fork = fork_point(self._scratch, commit, tip) or commit
        config = read_config(repo)
        for needed in {commit, fork, tip} if tree == tip else {commit, fork}:
            fetch_missing(repo, needed, config)
        if fork != commit:
            who = ("-c", "user.name=kbest", "-c", "user.email=kbest@example.invalid")
            work = self._git(*who, "commit-tree", "-p", tip, "-m", "work", f"{tree}^{{tree}}").strip()
            try:
                tree = self._git("merge-tree", "--write-tree", commit, work).strip()
            except GitError:
                # A conflict, or a git before 2.38. The patch is then as its author wrote it, and may not fit.
                return Differ(self._scratch, Base(repo, fork)).patch(tree, exclude)
        return self.patch(tree, exclude)

    def patch(self, tree: str, exclude: Sequence[str], without: Collection[Change] = ()) -> str:
        """The patch from the origin to `tree`, less `without` and the `.gitignore` globs in `exclude`."""
        origin, tree = self._comparable(self.origin, tree)
        excluded = (spec for glob in (*_LITTER, *exclude) for spec in _pathspecs(glob))
        dropped = self._changes(origin, tree, *excluded)
        if without:
            dropped |= self._changes(origin, tree).intersection(without)
        if dropped:
            records = ((path, record[1:].split()) for record, path in sorted(dropped))
            tree = edited(self._scratch, tree, [(path, facts[0], facts[2]) for path, facts in records])
        return self._git("diff-tree", "--patch", "--binary", "--find-renames", origin, tree)

    def changes(self, tree: str) -> set[Change]:
        """Each file in which `tree` differs from the origin."""
        return self._changes(*self._comparable(self.origin, tree))

    def _comparable(self, old: str, new: str) -> tuple[str, str]:
        """The two trees, with a submodule opened in one wherever the other has its files."""
        for record, path in self._changes(old, new):
            old_mode, new_mode, old_commit, new_commit, _ = record[1:].split()
            if old_mode == SUBMODULE and self._is_tree(f"{new}:{path}"):
                return self._comparable(grafted(self._scratch, old, path, old_commit), new)
            if new_mode == SUBMODULE and self._is_tree(f"{old}:{path}"):
                return self._comparable(old, grafted(self._scratch, new, path, new_commit))
        return old, new

    def _is_tree(self, name: str) -> bool:
        return ask(self._scratch, "cat-file", "-t", name) == "tree"

    def _changes(self, origin: str, tree: str, *pathspecs: str) -> set[Change]:
        words = self._git("diff-tree", "-r", "-z", origin, tree, "--", *pathspecs).split("\0")[:-1]
        return set(zip(words[::2], words[1::2], strict=True))

    def _git(self, *args: str) -> str:
        return git(self._scratch, "-c", "core.attributesFile=/dev/null", *args, env=STOCK)


def _pathspecs(glob: str) -> tuple[str, str]:
    anywhere = "" if "/" in glob.rstrip("/") else "**/"
    spec = f":(glob){anywhere}{glob.removeprefix('./').strip('/')}"
    return spec, f"{spec}/**"
