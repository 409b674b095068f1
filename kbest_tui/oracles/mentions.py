"""Finds the words of a command line or a script that may be paths, without trying to understand either."""

import os
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Literal, NamedTuple

from kbest_tui.oracles.files import text_of
from kbest_tui.process.script_path import SCRIPT_SUFFIXES

# A script with such a name judges the project. One with another name may be the very thing to fix.
JUDGING = re.compile(r"(?i)(?<![a-z])(?:(?:run)?tests?|check|verify|validate|accept|grade|lint|ci\b|spec\b)")

_WORD = re.compile(r"[\w.*~/@+-]+")
_WHOLE_WORD = re.compile(r"'([^'\n]+)'|\"([^\"\n]+)\"|((?:\\ |[^\s'\";&|<>()\\])+)")
_WRITTEN_TO = re.compile(r"(?<![=-])>\s*(?:'[^']*'|\"[^\"]*\"|[^\s;&|)]+)")
_PROGRAM = re.compile(r"(?:^|[;&|\n])\s*[\w-]+(?=\s|$)")
_HERE = re.compile(r"(?:\$PWD|\$\{PWD\}|\$\(pwd\))\"?/")
_VARIABLE = re.compile(r"\$\{?(\w+)\}?")

_PLACEHOLDER = re.compile(r"\$\([^()]*\)|\$?\{[^{}\s]*\}|\$\w+|%\d*[sd]")
_TELLING_PATTERN = re.compile(r".*\*.*\.\w+|\w.*[/_-]\*")
_JOINED_SUFFIX = re.compile(r"""\+\s*(["'`])(?=\.\w+["'`])""")
_COMMENT_LINE = re.compile(r"^\s*(?:#|//).*", re.MULTILINE)
_REQUIRED = re.compile(r"""(?:\bfrom|\bimport|\brequire)\s*\(?\s*["']((?:@[\w.-]+/)?\w[\w.-]*)""")
_REFERENCE = re.compile(r'"\$ref"\s*:\s*"([^"#]+)["#]')
_PYTHON = re.compile(
    r"^(?P<indent>[ \t]*)(?:from[ \t]+(?P<package>[\w.]+)[ \t]+)?import[ \t]+(?P<names>\([^)]*|[\w., \t]*)"
    r"|[;:][ \t]*(?:import|from)[ \t]+(?P<later>[\w., ]+)"
    r"|#.*|(?P<docstring>^[ \t]*r?)?(?P<triple>'''|\"\"\")(?P<long>(?s:.*?))(?P=triple)"
    r"|(?P<quote>['\"])(?P<text>(?:\\.|(?!(?P=quote))[^\\\n])*)(?P=quote)",
    re.MULTILINE,
)


class Mention(NamedTuple):
    """A word in a script. A `*` in it stands for a part that the script works out as it runs."""

    word: str
    use: Literal["path", "import", "import in a function", "npm package"] = "path"


def words_in_command(line: str) -> list[str]:
    """Returns the words that may name files: all but programs' plain names, and what follows a `>`."""
    line = _PROGRAM.sub(" ", _HERE.sub("./", _WRITTEN_TO.sub(" ", line)))
    return _words(_VARIABLE.sub(_one_path, line))


def mentions_in(file: Path) -> Iterator[Mention]:
    """Yields what a script or a JSON Schema mentions. Any other file is data, which mentions nothing."""
    if file.suffix not in (*SCRIPT_SUFFIXES, ".json", "") or not os.access(file, os.R_OK):
        return
    text = text_of(file)
    first_line = text.partition("\n")[0]
    if file.suffix == ".json":
        yield from (Mention(re.sub(r"^\w+:.*/", "", name)) for name in _REFERENCE.findall(text))
    elif file.suffix == ".py" or (first_line.startswith("#!") and "python" in first_line):
        yield from _in_python(_JOINED_SUFFIX.sub(r"\1*", text))
    elif file.suffix or first_line.startswith("#!") or file.name.lower() == "makefile":
        text = _JOINED_SUFFIX.sub(r"\1*", _COMMENT_LINE.sub("", text))
        yield from (Mention(name, "npm package") for name in _REQUIRED.findall(text))
        yield from _paths_in(_WRITTEN_TO.sub(" ", text) if file.suffix.endswith("sh") else text)


def _in_python(text: str) -> Iterator[Mention]:
    for found in _PYTHON.finditer(text):
        if found["text"]:
            if len(found["text"]) < 255:
                yield Mention(found["text"].replace("*", ""))
            yield from _paths_in(found["text"], bare=" " not in found["text"] or "/" in found["text"])
        elif found["long"] and found["docstring"] is None:
            yield from _paths_in(found["long"], bare=False)
        package = (found["package"] or "").strip(".")
        for name in (package or found["names"] or found["later"] or "").split(","):
            if module := name.strip("( \t\n").partition(" ")[0].partition(".")[0]:
                yield Mention(module, "import in a function" if found["indent"] else "import")


def _paths_in(text: str, *, bare: bool = True) -> Iterator[Mention]:
    """Yields the words of a text. Without `bare`, only those with a dot or a slash."""
    commands_within = " ".join(found[2:-1] for found in _PLACEHOLDER.findall(text) if found.startswith("$("))
    for word in _words(_PLACEHOLDER.sub("*", f"{text} {commands_within}")):
        # What stands before a leading slash is usually the script's own folder.
        for spelling in dict.fromkeys([word, re.sub(r"^\**/", "", word)]):
            telling = _TELLING_PATTERN.fullmatch(spelling) if "*" in spelling else bare or "." in spelling
            if telling and not spelling.startswith(("*/", "/*")):
                yield Mention(spelling)


def _words(text: str) -> list[str]:
    whole = ("".join(found).replace("\\ ", " ") for found in _WHOLE_WORD.findall(text))
    return [word for word in dict.fromkeys([*whole, *_WORD.findall(text)]) if len(word) < 1024]


def _one_path(variable: re.Match[str]) -> str:
    """Expands a variable, unless a check gets its own value, or it holds a list of folders, as PATH does."""
    value = "" if variable[1] in ("PWD", "OLDPWD", "TMPDIR") else os.environ.get(variable[1], "")
    return value if value and os.pathsep not in value else " "
