"""The hunks of a unified diff. Models miscount lines, so a header's counts are only a hint."""

import re
from collections.abc import Iterator, Sequence
from itertools import accumulate, takewhile

from msgspec import Struct

CONTEXT = 3
NO_NEWLINE = "\\ No newline at end of file"
CHANGED = ("+", "-")

_HEADER = re.compile(r"@@ *-(\d{1,12})(?:,(\d{1,12}))? +\+(\d{1,12})(?:,(\d{1,12}))?")


class Hunk(Struct, frozen=True):
    """One run of changed lines and their context, each with its sign. Both starts are 0 if none was given."""

    old_start: int
    new_start: int
    lines: tuple[str, ...]

    def __str__(self) -> str:
        old, new = sizes(self.lines)
        return "\n".join((f"@@ -{self.old_start},{old} +{self.new_start},{new} @@", *self.lines))

    @property
    def has_context(self) -> bool:
        return any(line.startswith(" ") for line in self.lines)

    def trimmed(self, context: int = CONTEXT) -> Iterator["Hunk"]:
        """The same changes with no more context than that, split where they lie far apart."""
        rows = [at for at, line in enumerate(self.lines) if line != NO_NEWLINE]
        spans: list[list[int]] = []
        for row, at in enumerate(rows):
            if not self.lines[at].startswith(CHANGED):
                continue
            if not spans or row - context > spans[-1][1]:
                spans.append([max(row - context, 0), 0])
            spans[-1][1] = min(row + context + 1, len(rows))
        rows.append(len(self.lines))
        old = list(accumulate((line[0] in " -" for line in self.lines), initial=self.old_start))
        new = list(accumulate((line[0] in " +" for line in self.lines), initial=self.new_start))
        for first, last in spans:
            start = rows[first]
            starts = (old[start], new[start]) if self.old_start or self.new_start else (0, 0)
            yield Hunk(*starts, self.lines[start : rows[last]])


def sizes(lines: Sequence[str]) -> tuple[int, int]:
    """How many lines these are before the change, and after it."""
    return sum(line[:1] in " -" for line in lines), sum(line[:1] in " +" for line in lines)


def counted_end(header: str, lines: list[str], start: int) -> int | None:
    """Where the body that begins at `start` ends by its header, if the lines bear the header out."""
    found = _HEADER.match(header)
    if not found:
        return None
    old, new, at = int(found[2] or 1), int(found[4] or 1), start
    while (old or new) and min(old, new) >= 0 and at < len(lines):
        sign = lines[at].rstrip("\r")[:1] or " "
        if sign not in " +-\\":
            return None
        old, new, at = old - (sign in " -"), new - (sign in " +"), at + 1
    return None if old or new else at


def read_hunk(header: str, body: list[str], counted: int | None) -> Hunk:
    """The hunk in `body`, which runs to the next header. Every changed line is kept, counted or not."""
    if counted is not None:
        body = body[:counted] + list(takewhile(lambda line: not line.startswith("```"), body[counted:]))
    last_change = max((at for at, line in enumerate(body) if line.startswith(CHANGED)), default=-1)
    end = max(last_change + 1, counted or 0)
    overran = end != counted
    tail = list(takewhile(lambda line: line[:1] == "\\" or (overran and line[:1] in " "), body[end:]))
    while tail and not tail[-1]:
        tail.pop()
    found = _HEADER.match(header)
    starts = (int(found[1]), int(found[3])) if found else (0, 0)
    return Hunk(*starts, tuple(map(_signed, body[:end] + tail)))


def _signed(line: str) -> str:
    if line.startswith("\\ "):
        return NO_NEWLINE  # diff translates it
    return line if line.startswith((" ", *CHANGED)) else f" {line}"
