"""Where test inputs are: small cases in the project, and public data beside it, without which tests skip."""

from pathlib import Path

import pytest

CASES = Path(__file__).resolve().parents[1] / "cases"
SHARED = Path(__file__).resolve().parents[3] / "shared"


def shared(relative):
    path = SHARED / relative
    if not path.exists():
        pytest.skip(f"../shared/{relative} is not here")
    return path
