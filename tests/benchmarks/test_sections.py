import os
import subprocess
import sys
from pathlib import Path

import pytest

LAST_ROWS = {
    "values": "not in",
    "launch": "`kbest decide`",
    "deciding": "Memory while reviewing",
    "adding": "in proportion",
    "keys": "the overview",
    "scale": "rebuilding the index",
}


@pytest.mark.parametrize("section", LAST_ROWS)
def test_a_section_that_installs_nothing_still_runs(section, tmp_path):
    done = subprocess.run(
        [sys.executable, "-m", "tests.benchmarks", section, "--quick", "--no-peers"],
        cwd=Path(__file__).parents[2],
        env=os.environ | {"XDG_CACHE_HOME": str(tmp_path)},
        capture_output=True,
        text=True,
        timeout=600,
    )

    assert done.returncode == 0, done.stderr
    assert LAST_ROWS[section] in done.stdout.splitlines()[-1]
