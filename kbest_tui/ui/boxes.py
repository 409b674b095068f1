"""Frames around rows."""

from collections.abc import Sequence

from kbest_tui.layout.rows import Row, fit, spread
from kbest_tui.layout.scroll_groups import Window

FRAME = 3
"""The cells of a box's width that its rows do not get: two edges and a right margin."""

_LIGHT, _HEAVY = "╭╮╰╯─│├┤", "┏┓┗┛━┃┠┨"


class Box:
    """A heavy frame, and not only its colour, tells that a box stands out."""

    def __init__(self, width: int, roles: str = "border") -> None:
        self._inner = width - 2
        self._roles = roles
        self._glyphs = _LIGHT if roles == "border" else _HEAVY

    def top(self, left: Row, right: Row = ()) -> Row:
        return self._edge(0, left, right)

    def bottom(self, right: Row = ()) -> Row:
        return self._edge(2, (), right)

    def divider(self) -> Row:
        return [(self._glyphs[6] + "─" * self._inner + self._glyphs[7], self._roles)]

    def around(self, rows: Sequence[Row], height: int) -> list[Row]:
        left, right = (self._glyphs[5], self._roles), (f" {self._glyphs[5]}", self._roles)
        blank = [left, *fit((), self._inner - 1), right]
        return [*([left, *row, right] for row in rows[:height]), *[blank] * (height - len(rows))]

    def _edge(self, corner: int, left: Row, right: Row) -> Row:
        left, right = ([(" ", ""), *part, (" ", "")] if part else [] for part in (left, right))
        line = spread(left, right, self._inner, self._roles, self._glyphs[4])
        return [(self._glyphs[corner], self._roles), *line, (self._glyphs[corner + 1], self._roles)]


def out_of_sight(window: Window) -> Row:
    parts = [f"{arrow} {lines:,}" for arrow, lines in (("↑", window.above), ("↓", window.below)) if lines]
    return [(f"{'  '.join(parts)} more", "accent")] if parts else []
