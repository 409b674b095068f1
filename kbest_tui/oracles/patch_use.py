"""Says whether a command takes a patch as a file, or needs a checkout with the patch applied."""

import re
from pathlib import Path

from kbest_tui.model.settings import Oracle
from kbest_tui.oracles.files import text_of
from kbest_tui.oracles.used_files import named_files

_CANDIDATE_FILE = re.compile(r"KBEST_CANDIDATE|candidate\.patch")


def needs_checkout(oracle: Oracle, home: Path) -> bool:
    """Says whether the oracle is a command that, with its scripts, never names the candidate's file."""
    line = f"{oracle.setup}\n{oracle.target}"
    if oracle.kind != "command" or "{}" in line or _CANDIDATE_FILE.search(line):
        return False
    scripts = (home / name for name in named_files(oracle, home))
    return not any(script.is_file() and _CANDIDATE_FILE.search(text_of(script)) for script in scripts)
