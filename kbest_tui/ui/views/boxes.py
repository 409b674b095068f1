"""Frames around rows."""

from collections.abc import Sequence

from kbest_tui.layout.rows import Row, fit, spread
from kbest_tui.layout.scroll_groups import Window

FRAME = 3
"""The cells of a box's width that its rows do not get: two edges and a right margin."""

_LIGHT, _HEAVY = "╭╮╰╯─│├┤", "┏┓┗┛━┃┠┨"
_THUMB = (" ▐", "gutter faint")


class Box:
    """A frame of some width. One that stands out is drawn heavy, and not only in another colour."""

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

    def around(self, rows: Sequence[Row], height: int, thumb: range = range(0)) -> list[Row]:
        """These rows between the sides, padded to that height. `thumb` is the rows that a scrollbar fills."""
        left, right = (self._glyphs[5], self._roles), (f" {self._glyphs[5]}", self._roles)
        padded = [*rows[:height], *[fit((), self._inner - 1)] * (height - len(rows))]
        return [[left, *row, _THUMB if y in thumb else right] for y, row in enumerate(padded)]

    def scrolled(self, window: Window, height: int) -> list[Row]:
        """A window's rows between the sides, with a scrollbar on the right one if some are out of sight."""
        hidden = window.above + window.below
        if not hidden:
            return self.around(window.rows, height)
        length = max(min(height * height // (height + hidden), height - 1), 1)
        start = round((height - length) * window.above / hidden)
        return self.around(window.rows, height, range(start, start + length))

    def _edge(self, corner: int, left: Row, right: Row) -> Row:
        left, right = ([(" ", ""), *part, (" ", "")] if part else [] for part in (left, right))
        line = spread(left, right, self._inner, self._roles, self._glyphs[4])
        return [(self._glyphs[corner], self._roles), *line, (self._glyphs[corner + 1], self._roles)]


def out_of_sight(window: Window) -> Row:
    """A count of the lines above and below a window, for the bottom of its frame."""
    parts = [f"{arrow} {lines:,}" for arrow, lines in (("↑", window.above), ("↓", window.below)) if lines]
    return [(f"{'  '.join(parts)} more", "accent")] if parts else []
