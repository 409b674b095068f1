"""Tiles: what views hand to widgets."""

from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

from kbest_tui.layout.rows import Row, Run


class Tile(NamedTuple):
    """A rectangle of rows, each exactly `width` cells wide. It scrolls and is selected on its own."""

    rows: Sequence[Row]
    width: int
    x: int = 0
    y: int = 0
    on_scroll: Callable[[int], None] | None = None
    """Is given the rows by which the wheel turned over the tile."""
    on_click: Callable[[int, int], None] | None = None
    """Is given the column and row of a click that was on no hint."""


def moved_down(tiles: Iterable[Tile], rows: int) -> list[Tile]:
    """The same tiles, that many rows lower."""
    return [tile._replace(y=tile.y + rows) for tile in tiles]


def bottom_of(tiles: Iterable[Tile]) -> int:
    """The first row below all these tiles."""
    return max((tile.y + len(tile.rows) for tile in tiles), default=0)


def composed(tiles: Sequence[Tile], width: int) -> list[Row]:
    """The full rows, down to the lowest tile, that these tiles make side by side."""
    rows: list[list[Run]] = [[] for _ in range(bottom_of(tiles))]
    ends = [0] * len(rows)
    for tile in sorted(tiles, key=lambda tile: tile.x):
        for y, row in enumerate(tile.rows, tile.y):
            if ends[y] > tile.x:  # On a very small screen, tiles can overlap. The first one shows.
                continue
            if ends[y] < tile.x:
                rows[y].append((" " * (tile.x - ends[y]), ""))
            rows[y] += row
            ends[y] = tile.x + tile.width
    return [(*row, (" " * (width - end), "")) for row, end in zip(rows, ends, strict=True)]


def divide_rows(needs: Sequence[int], room: int) -> list[int]:
    """Divide rows among things that need some: the short get all they need, and the long share the rest."""
    shares = [0] * len(needs)
    for done, at in enumerate(sorted(range(len(needs)), key=needs.__getitem__)):
        shares[at] = min(needs[at], room // (len(needs) - done))
        room -= shares[at]
    return shares
