"""A scratch checkout of one candidate, for a reviewer who may still be blind."""

import shutil
import tempfile
from pathlib import Path

from kbest_tui.blind.masker import hide
from kbest_tui.blind.view import masker_for
from kbest_tui.git.checkout import fill
from kbest_tui.git.command import STOCK, git
from kbest_tui.git.patching import DoesNotApply, apply_patch
from kbest_tui.model.candidates import Base
from kbest_tui.model.errors import KbestError
from kbest_tui.review.decide import key_of, view_of
from kbest_tui.session.snapshot import SetSnapshot


def patch_by_label(snapshot: SetSnapshot, who: str, label: str) -> str:
    patch = snapshot.set.candidate(key_of(view_of(snapshot, who), label)).patch
    if patch is None:
        raise KbestError(f"candidate {label} is not a patch. `kbest show` prints it.")
    return patch


def masked(snapshot: SetSnapshot, patch: str) -> str:
    """Only in the lines that it adds and the names of new files, so that it still applies."""

    def is_new(start: int, end: int) -> bool:
        line = patch[patch.rfind("\n", 0, start) + 1 : end]
        if line.startswith(("diff --git ", "+++ ")):
            header = patch[patch.rfind("diff --git ", 0, start) : start + 4096].partition("\n")[2]
            return header.startswith("new file")
        return line.startswith("+") and "\n" not in line

    spans = masker_for(snapshot.set, snapshot.settings).spans(patch, code=True)
    return hide(patch, [span for span in spans if is_new(*span)])


def scratch_checkout(base: Base, patch: str) -> Path:
    """It is the user's to delete. The patch is left uncommitted, where `git diff` shows it."""
    tree = Path(tempfile.mkdtemp(prefix="kbest-try-")).resolve()
    try:
        apply_patch(fill(tree, base), patch)
        git(tree, "add", "--all", "--intent-to-add", env=STOCK)
    except BaseException as error:
        shutil.rmtree(tree, ignore_errors=True)
        if isinstance(error, DoesNotApply):
            raise KbestError(f"that candidate does not apply to its base:\n{error}") from error
        raise
    return tree
