"""Moves a scroll group to its next difference or match."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence

from kbest_tui.layout.scroll_groups import Position, ScrollGroup, Viewport


def jump(group: ScrollGroup, viewport: Viewport, blocks: Sequence[int], role: str, *, forward: bool) -> int:
    """Scroll to the next row with this role among `blocks`, going round at the ends.

    Returns which of the blocks that is, from 1, or 0 if there are none.
    """
    origin = group.mark or group.position
    if forward:
        ahead = stops(group, viewport, blocks[bisect_left(blocks, origin.block) :], role)
        onward = (stop for stop in ahead if stop > origin or (stop == origin and not group.mark))
        stop = next(onward, None) or next(stops(group, viewport, blocks, role), None)
    else:
        behind = stops(group, viewport, blocks[: bisect_right(blocks, origin.block)], role, step=-1)
        onward = (stop for stop in behind if stop < origin)
        stop = next(onward, None) or next(stops(group, viewport, blocks, role, step=-1), None)
    if stop is None:
        return 0
    group.show(stop, viewport, lead=min(2, viewport.height // 3))
    return bisect_right(blocks, stop.block)


def stops(
    group: ScrollGroup, viewport: Viewport, blocks: Sequence[int], role: str, step: int = 1
) -> Iterator[Position]:
    """The places to jump to: one in each block, and more in a block too tall for one screen."""
    for block in blocks[::step]:
        spaced: list[Position] = []
        for stop in group.rows_with(block, role, viewport) or [Position(block)]:
            if not spaced or stop.row - spaced[-1].row > viewport.height // 2:
                spaced.append(stop)
        yield from spaced[::step]
