"""Parses TOML that came from outside, without letting a small text take long or fill memory."""

from typing import Any

import rtoml


def read_toml(text: str) -> dict[str, Any]:
    """The TOML document in `text`. Raises ValueError if it is not valid, or is nested too deep.

    The standard library's reader is ten times slower, and its cost grows with the square of a key's dots.
    """
    try:
        return rtoml.loads(text.replace("\r\n", "\n"))  # or a long string would keep the file's line ends
    except rtoml.TomlParsingError as error:
        if "recursion" in str(error):
            raise ValueError("a key or value is nested more than 80 deep") from None
        raise
