"""Collects what an agent leaves in its checkout, as a patch on the base."""

import re
from collections.abc import Sequence
from contextlib import suppress

from kbest_tui.git.changes import Change, Differ
from kbest_tui.git.checkout import commit_patch, restore_repository
from kbest_tui.git.command import STOCK, GitError, ask, git
from kbest_tui.git.ignored import carried
from kbest_tui.git.paths import is_within
from kbest_tui.model.candidates import MAX_CONTENT_BYTES
from kbest_tui.oracles.checkouts.furnish import Checkout
from kbest_tui.oracles.files import remove

_STASH = "refs/stash"


class WorkCollector:
    """Brings a fresh checkout to where its agent starts, and later tells the agent's work from the rest."""

    def __init__(self, differ: Differ, place: Checkout) -> None:
        self._differ, self._place = differ, place
        if place.base.uncommitted:
            differ.origin = self._snapshot()
        self._earlier: set[Change] = set()
        self._from_setup: set[Change] = set()
        if place.base.start:
            commit_patch(place.tree, place.base.start, "An earlier attempt")
            self._earlier = differ.changes(self._snapshot())
        self._start = git(place.tree, "rev-parse", "HEAD").strip()

    def leave_out_setup(self) -> None:
        """Note what the setup command changed, so that it is no part of the work."""
        self._from_setup = self._differ.changes(self._snapshot()) - self._earlier

    def patch(self, exclude: Sequence[str]) -> str:
        """The work, with that of the earlier round. Empty if the agent itself changed nothing."""
        tree = self._snapshot_of_files()
        changes, copies = self._differ.changes(tree), set(carried(self._place.base))
        # An agent may stage a carried file by force, or stop ignoring it.
        not_its_own = self._from_setup | {change for change in changes if is_within(change[1], copies)}
        if changes - not_its_own == self._earlier:
            return ""
        return self._differ.patch(tree, exclude, not_its_own)

    def shelved_patch(self, exclude: Sequence[str]) -> str:
        """The newest work that is on a branch or in the stash, for an agent whose files show none."""
        tree = self._place.tree
        newest_first = ("--sort=-committerdate", "--format=%(refname)", f"--no-merged={self._start}")
        for name in ask(tree, "for-each-ref", *newest_first, "refs/heads", _STASH).split():
            restoring = ("stash", "apply") if name == _STASH else ("read-tree", "--reset", "-u", name)
            ask(tree, *restoring)
            if patch := self.patch(exclude):
                return patch
        return ""

    def _snapshot_of_files(self) -> str:
        """The tree of the checkout's files, even if the agent has deleted or damaged its `.git`."""
        tree = self._place.tree
        if (tree / ".git").exists():
            with suppress(GitError):
                return self._snapshot()
        if tree.resolve() != tree:  # A link in the checkout's place could lead to someone's real repository.
            raise GitError("the checkout was replaced by a link")
        remove(tree / ".git")
        restore_repository(tree, self._place.base)
        return self._snapshot()

    def _snapshot(self) -> str:
        return self._differ.snapshot(self._place.tree, STOCK)


def within_limit(patch: str) -> str:
    """The patch without its largest files, so that it is small enough to store."""
    files = re.split(r"(?m)^(?=diff --git )", patch)
    sizes = [len(file.encode(errors="replace")) for file in files]
    while sum(sizes) > MAX_CONTENT_BYTES:
        largest = sizes.index(max(sizes))
        del files[largest], sizes[largest]
    return "".join(files)
