"""Moving a track to its next difference or match."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence

from kbest_tui.layout.scroll_groups import Position, ScrollGroup, Viewport


def jump(track: ScrollGroup, viewport: Viewport, blocks: Sequence[int], role: str, *, forward: bool) -> int:
    """Goes round at the ends. Says which of `blocks` it came to, from 1, or 0 if there are none."""
    origin = track.mark or track.position
    if forward:
        ahead = stops(track, viewport, blocks[bisect_left(blocks, origin.block) :], role)
        onward = (stop for stop in ahead if stop > origin or (stop == origin and not track.mark))
        stop = next(onward, None) or next(stops(track, viewport, blocks, role), None)
    else:
        behind = stops(track, viewport, blocks[: bisect_right(blocks, origin.block)], role, step=-1)
        onward = (stop for stop in behind if stop < origin)
        stop = next(onward, None) or next(stops(track, viewport, blocks, role, step=-1), None)
    if stop is None:
        return 0
    track.show(stop, viewport, lead=min(2, viewport.height // 3))
    return bisect_right(blocks, stop.block)


def stops(
    track: ScrollGroup, viewport: Viewport, blocks: Sequence[int], role: str, step: int = 1
) -> Iterator[Position]:
    """One in each block, and more in a block so tall that one screen cannot show all that is lit in it."""
    for block in blocks[::step]:
        spaced: list[Position] = []
        for stop in track.rows_with(block, role, viewport) or [Position(block)]:
            if not spaced or stop.row - spaced[-1].row > viewport.height // 2:
                spaced.append(stop)
        yield from spaced[::step]
