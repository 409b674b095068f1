"""What the file that a patch changes adds to it: more lines of context, and the enclosing function."""

import re
from collections.abc import Sequence

from kbest_tui.text.hunks import CHANGED, Hunk

_DEFINITION = re.compile(
    r"""\s* (?:
        (?:[\w()]+\ )*? (?:def|class|fn|func|function|impl|struct|enum|trait|interface|module)
            \s+ (?:\([^)]*\)\s*)? ([\w$]+)                            # after a keyword
      | (?!(?:if|else|for|while|switch|catch|return|do|try)\b)
            (?:[\w:<>,*&\[\]]+\ +)* [*&]* ([\w$:~]+) \( [^;]* \{\s*$  # as in C, Java and JavaScript
    )""",
    re.VERBOSE,
)
_LONGEST_DEFINITION = 200


def position_in(file: Sequence[str], hunk: Hunk) -> int | None:
    """Where the file has the hunk's old lines: at the place in its header, or else at just one other."""
    old = [line[1:].removesuffix("\r") for line in hunk.lines if line[0] in " -"]
    if not old or not file:
        return None
    places = [at for at, line in enumerate(file) if line == old[0] and list(file[at : at + len(old)]) == old]
    if hunk.old_start - 1 in places:
        return hunk.old_start - 1
    return places[0] if len(places) == 1 else None


def with_whole_file(file: Sequence[str], hunks: Sequence[Hunk]) -> Sequence[Hunk]:
    """One hunk that has all the file's other lines as context. The hunks as given if any cannot be placed."""
    lines: list[str] = []
    done = 0
    for hunk in hunks:
        start = position_in(file, hunk)
        if start is None or start < done:
            return hunks
        lines += [*(f" {line}" for line in file[done:start]), *hunk.lines]
        done = start + sum(line[0] in " -" for line in hunk.lines)
    return [Hunk(1, 1, (*lines, *(f" {line}" for line in file[done:])))] if hunks else hunks


def enclosing_name(file: Sequence[str], hunk: Hunk) -> str:
    """The dotted names of the definitions around a hunk's first change, found by their indents."""
    start = position_in(file, hunk)
    first = next((at for at, line in enumerate(hunk.lines) if line.startswith(CHANGED)), None)
    if start is None or first is None:
        return ""
    depth = next((_indent(line[1:]) for line in hunk.lines[first:] if line[1:].strip()), 0)
    names: list[str] = []
    for line in reversed(file[: start + first]):
        # A line that begins with a bracket only ends a signature that started above it.
        if _indent(line) < depth and line.strip() and line.lstrip()[0] not in "){#/":
            depth = _indent(line)
            if found := _DEFINITION.match(line[:_LONGEST_DEFINITION]):
                names.append(found[1] or found[2])
    return ".".join(reversed(names))


def _indent(line: str) -> int:
    return len(line) - len(line.lstrip())
