"""Prose styled as Markdown, with all that it says left as written.

A full renderer would renumber lists, drop extra table cells and turn `2*3*4` into 234. Here each line stays a
line, and marks are dimmed instead of removed. Only the stars around bold words go.
"""

import re
from collections.abc import Iterator, Sequence

from markdown_it import MarkdownIt

from kbest_tui.layout.lines import Line, Span
from kbest_tui.layout.rows import Run, cells
from kbest_tui.layout.sections import Passage, Section
from kbest_tui.layout.syntax import Painter

_BLOCKS = (
    MarkdownIt("commonmark", {"html": False}).enable("table").disable(["inline", "reference", "lheading"])
)
_KINDS = {
    "heading_open": "heading",
    "fence": "code",
    "code_block": "code",
    "table_open": "table",
    "hr": "rule",
}

_LEADING_MARK = re.compile(r"\s*(?:>\s*)*(?:#{1,6}|[-*+]|\d{1,9}[.)])?(?=\s)")
_INLINE = re.compile(
    r"""(?P<tick>`{1,3}) (?P<code>[^`]+) (?P=tick)
      | (?<![^\s(|"“]) (?P<stars>\*\*?) (?P<words>[\w"“$`][^*]{0,300}) (?<=[^\s\\/]) (?P=stars) (?![\w*(])
    """,
    re.VERBOSE,
)
_CELL_EDGE = re.compile(r"(?<!\\)\|")


def markdown_section(text: str, width: int) -> Section:
    """A text's lines, styled. A table's columns are lined up if it then fits the width."""
    texts = Passage(text).texts
    painter = Painter(texts, "")
    kinds = [""] * len(texts)
    table_rows: dict[int, Line] = {}
    # The parser would take a lone carriage return for one more line.
    for token in _BLOCKS.parse("\n".join(texts).replace("\r", " ")):
        if token.type in _KINDS and token.map:
            block = range(*token.map)
            kinds[block.start : block.stop] = [_KINDS[token.type]] * len(block)
            if token.type == "table_open":
                table_rows.update(zip(block, _table(texts[block.start : block.stop], width), strict=False))

    def styled_line(at: int) -> Line:
        line = texts[at]
        if kinds[at] == "rule" or (kinds[at] == "code" and line.lstrip().startswith(("```", "~~~"))):
            return Line.of([(line, "faint")])
        if kinds[at] == "code":
            return Line(line, painter.spans(at))
        return table_rows.get(at) or _prose(line, is_heading=kinds[at] == "heading")

    return Section.of("markdown", [styled_line(at) for at in range(len(texts))])


def _prose(text: str, *, is_heading: bool) -> Line:
    found = _LEADING_MARK.match(text)
    mark = found[0] if found else ""
    parts = _inline(text[len(mark) :], "heading" if is_heading else "")
    return Line.of([(mark, "faint" if is_heading else "accent"), *parts])


def _inline(text: str, roles: str) -> Iterator[Run]:
    done = 0
    for found in _INLINE.finditer(text):
        yield text[done : found.start()], roles
        if found["tick"]:
            yield from (
                (found["tick"], "faint"),
                (found["code"], f"{roles} string"),
                (found["tick"], "faint"),
            )
        elif found["stars"] == "**":
            yield from _inline(found["words"], f"{roles} strong")
        else:
            yield from (("*", "faint"), (found["words"], f"{roles} em"), ("*", "faint"))
        done = found.end()
    yield text[done:], roles


def _table(texts: Sequence[str], width: int) -> list[Line]:
    """A table's rows with their cells padded to line up. There are none if they would not fit."""
    rows = [
        [list(_inline(cell.strip(), "" if at else "strong")) for cell in _cells_of(text)]
        for at, text in enumerate(texts)
    ]
    del rows[1]  # The dashes under the heading.
    widths = [
        max(_length(row[column]) for row in rows if column < len(row))
        for column in range(max(map(len, rows)))
    ]
    if sum(widths) + 3 * (len(widths) - 1) > width:
        return []
    lines = []
    for row in rows:
        parts: list[Run] = []
        for cell, room in zip(row, widths, strict=False):
            parts += [*cell, (" " * (room - _length(cell)), ""), (" │ ", "faint")]
        lines.append(Line.of(parts[:-2]))
    rule = "─┼─".join("─" * room for room in widths)
    return [lines[0], Line(rule, [Span(0, len(rule), "faint")]), *lines[1:]]


def _cells_of(text: str) -> list[str]:
    return _CELL_EDGE.split(re.sub(r"^\||(?<!\\)\|$", "", text.strip()))


def _length(cell: Sequence[Run]) -> int:
    return sum(cells(text) for text, _ in cell)
