"""Parses TOML that came from outside, without letting a small text take long or fill memory."""

import re
import tomllib
from typing import Any

from kbest_tui.model.candidates import MAX_NESTING

_PART = r"""(?:[\w-]++|"(?:[^"\\\n]|\\.)*+"|'[^'\n]*+')"""
_LONG_KEY = re.compile(rf"\.[ \t]*+{_PART}(?:[ \t]*+\.[ \t]*+{_PART}){{{2 * MAX_NESTING}}}")
_STRING_OR_COMMENT = re.compile(
    r'''"""(?:[^\\]|\\.)*?(?:"{3,5}|\Z)|\'\'\'.*?(?:'{3,5}|\Z)|"(?:[^"\\\n]|\\.)*+"?|'[^'\n]*+'?|#[^\n]*+''',
    re.DOTALL,
)


def read_toml(text: str) -> dict[str, Any]:
    """The TOML document in `text`. Raises ValueError if it is not valid, or is nested too deep.

    tomllib's time and memory grow with the square of a key's dots, so such a key is refused first.
    """
    if _LONG_KEY.search(text) and _LONG_KEY.search(_STRING_OR_COMMENT.sub("s", text)):
        raise ValueError(f"a key is nested more than {MAX_NESTING} deep")
    try:
        return tomllib.loads(text)
    except RecursionError:
        raise ValueError(f"a value is nested more than {MAX_NESTING} deep") from None
