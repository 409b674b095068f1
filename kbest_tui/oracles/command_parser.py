"""Reads a command line just well enough to know which programs and files it names."""

import os
import re
import shlex
from collections.abc import Callable, Iterator
from functools import lru_cache
from glob import glob
from pathlib import Path
from typing import Literal, NamedTuple

Role = Literal["program", "script", "module", "argument", "assignment", "output"]

_TOKEN = re.compile(
    r"""(?P<redirect>\d*[<>]+[&|]?)|(?P<operator>[;&|()`\n])|\#.*"""
    r"""|(?P<word>(?:[^\s;&|<>()`'"\\]|\\[\s\S]|'[^']*'|"(?:\\[\s\S]|[^"\\])*")+)"""
)
_ASSIGNMENT = re.compile(r"[A-Za-z_]\w*=")
_LEADS_IN = re.compile(r"[!{]|if|then|else|elif|while|until|do|time|exec|env|nice|timeout|-.*|[\d.]+[smh]?")
_INTERPRETER = re.compile(r"(?:python|pypy)[\d.]*|(?:ba|da|z)?sh|node|tsx|ruby|perl|php|lua|Rscript|julia")
_PLAIN_FLAG = re.compile(r"-[uBx]+")
_STAGERS = ("cd", "cp", "mv", "ln", "tee")
_PIECE = re.compile(r"[\w.*~/@+-]+")


class Word(NamedTuple):
    text: str
    """Without its quotes."""
    start: int
    end: int
    role: Role
    first: bool
    """No other command of the line runs before its own."""
    staged: bool
    """The line has changed folder by now, or written a file that a script may expect beside itself."""

    @property
    def literal(self) -> bool:
        return not re.search(r"[$*?~]|\{\}", self.text)

    @property
    def is_run_by_path(self) -> bool:
        return self.literal and (self.role == "script" or (self.role == "program" and "/" in self.text))

    def paths(self, folder: Path) -> list[str]:
        """Those that exist, even inside `--flag=FILE`, `FILE::test` or a quoted script."""
        if self.role == "output" or (self.role == "program" and "/" not in self.text):
            return []
        text = os.path.expandvars(re.sub(r"\$PWD/|\$\{PWD\}/", "./", self.text))
        found = _existing(text, folder) or [p for x in _PIECE.findall(text) for p in _existing(x, folder)]
        return [path for path in found if path.strip("./")]


def _existing(name: str, folder: Path) -> list[str]:
    name = os.path.expanduser(name)  # noqa: PTH111
    if "*" in name and name.strip("*./"):
        return sorted(glob(name, root_dir=folder))  # noqa: PTH207
    # Unlike Path.exists, this takes a long word for what it is, not for an over-long file name.
    return [os.path.normpath(name)] if os.path.exists(folder / name) else []  # noqa: PTH110


@lru_cache
def words(line: str) -> tuple[Word, ...]:
    return tuple(_words(line))


def _words(line: str) -> Iterator[Word]:
    expected: Role = "program"
    redirect, first, writes, staged = "", True, False, False
    for token in _TOKEN.finditer(line):
        if token["operator"]:
            expected, first, staged = "program", first and expected == "program", writes
        elif token["redirect"]:
            redirect = token[0]
        elif token["word"]:
            text = "".join(shlex.split(token[0]))
            if redirect:
                role: Role = "output" if ">" in redirect else "argument"
            else:
                role, expected = _role(text, expected)
            writes |= (role == "program" and text in _STAGERS) or (redirect == ">" and text != os.devnull)
            redirect = ""
            yield Word(text, *token.span(), role, first, staged)


def _role(text: str, expected: Role) -> tuple[Role, Role]:
    """This word's, and the one expected of the next."""
    if expected == "program":
        if _ASSIGNMENT.match(text):
            return "assignment", "program"
        if _LEADS_IN.fullmatch(text):
            return "argument", "argument" if text.startswith("-") else "program"
        return "program", "script" if _INTERPRETER.fullmatch(text.rpartition("/")[2]) else "argument"
    if expected == "script" and text.startswith("-"):
        if text == "-m":
            return "argument", "module"
        return "argument", "script" if _PLAIN_FLAG.fullmatch(text) else "argument"
    return expected, "argument"


def rewritten(line: str, change: Callable[[Word], str | None], braces: str = "{}") -> str:
    """`change` gives shell text to stand for a word, or None. `braces` stands for `{}`."""
    parts, done = [], 0
    for word in words(line):
        if (text := change(word)) is not None:
            parts += [line[done : word.start].replace("{}", braces), text]
            done = word.end
    return "".join([*parts, line[done:].replace("{}", braces)])


def anchored(line: str, wanted: Callable[[Word], bool]) -> str:
    """The wanted words that name a file from here get its full path, so that the line can run elsewhere."""

    def in_full(word: Word) -> str | None:
        is_file = word.literal and os.path.isfile(word.text)  # noqa: PTH113
        return shlex.quote(str(Path(word.text).absolute())) if is_file and wanted(word) else None

    return rewritten(line, in_full)
