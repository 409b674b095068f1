"""Lets the command of an agent or a judge, which runs in another folder, find its script."""

import os
import re
import shlex
from pathlib import Path

SCRIPT_SUFFIXES = frozenset(
    {
        *(".py", ".sh", ".bash", ".zsh", ".bats", ".js", ".mjs", ".cjs", ".jsx", ".ts", ".mts", ".tsx"),
        *(".rb", ".pl", ".php", ".lua", ".R", ".jl", ".awk", ".mk"),
    }
)

_WORD = re.compile(r"""(?<![^\s;&|(])(?:'([^']+)'|"([^"$`\\]+)"|([\w./@+-]+))(?![^\s;&|)])""")
_FIRST_COMMAND = re.compile(r"\s*(?:\w+=\S*\s+)*(?:'[^']*'|\"[^\"]*\"|[^\s;&|])+(?:\s+-[uBx]+)*\s*[^\s;&|]*")


def with_files_in_full(line: str) -> str:
    """Gives its full path to each word that names a file from here, and has a dot or a slash."""
    return _anchored(line, None)


def with_script_in_full(line: str, elsewhere: Path) -> str:
    """Does the same for the program and its first argument alone, unless `elsewhere` has such a file."""
    start = found[0] if (found := _FIRST_COMMAND.match(line)) else ""
    return _anchored(start, elsewhere) + line[len(start) :]


def _anchored(line: str, elsewhere: Path | None) -> str:
    def in_full(found: re.Match[str]) -> str:
        name = "".join(found.groups(""))
        written_to = line[: found.start()].rstrip().endswith(">")
        if written_to or not re.search(r"[./]", name) or not os.path.isfile(name):  # noqa: PTH113
            return found[0]
        if elsewhere and ((elsewhere / name).exists() or not _is_program(Path(name))):
            return found[0]
        return shlex.quote(str(Path(name).absolute()))

    return _WORD.sub(in_full, line)


def _is_program(file: Path) -> bool:
    return file.suffix in SCRIPT_SUFFIXES or os.access(file, os.X_OK)
