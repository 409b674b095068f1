"""What a patch has done to a checkout, which shows where git placed it whatever its line numbers say."""

import hashlib
from pathlib import Path

from kbest_tui.model.encoding import digest
from kbest_tui.text.hunks import CHANGED
from kbest_tui.text.patch import parse


def outcome_of(patch: str, tree: Path) -> str:
    """A digest of an applied patch's changed lines and of its files as they now are, if it has any."""
    files = []
    for change in sorted(parse(patch) or (), key=lambda change: change.path):
        path = tree / change.path
        is_plain = path.is_file() and not path.is_symlink()
        after = hashlib.sha256(path.read_bytes()).hexdigest() if is_plain else ""
        lines = sorted(line for hunk in change.hunks for line in hunk.lines if line.startswith(CHANGED))
        files.append(
            (change.path, change.old_path, change.status, change.new_mode, change.digest, lines, after)
        )
    return digest(files) if files else ""
