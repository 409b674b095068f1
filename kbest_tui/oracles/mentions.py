"""Finds the words of a command line that may be paths. It makes no attempt to understand the command."""

import os
import re

_WORD = re.compile(r"[\w.*~/@+-]+")
_QUOTED = re.compile(r"'([^'\n]+)'|\"([^\"\n]+)\"|((?:[^\s'\";&|<>()\\]|\\ )+)")
_WRITTEN_TO = re.compile(r">\s*(?:'[^']*'|\"[^\"]*\"|[^\s;&|)]+)")
_HERE = re.compile(r"(?:\$PWD|\$\{PWD\}|\$\(pwd\))\"?/")


def words_in_command(line: str) -> list[str]:
    """Returns each word, quoted text and run of path characters, but for what follows a `>`."""
    line = os.path.expandvars(_HERE.sub("./", _WRITTEN_TO.sub(" ", line)))
    whole = ("".join(found).replace("\\ ", " ") for found in _QUOTED.findall(line))
    return list(dict.fromkeys([*whole, *_WORD.findall(line)]))
