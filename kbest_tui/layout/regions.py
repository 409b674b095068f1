"""Cuts a table into bands: stretches of lines that are the same in every pane, or are not."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby
from typing import Literal, NamedTuple

from kbest_tui.layout.sections import Section, Table
from kbest_tui.text.diff import common

RegionKind = Literal["plain", "same", "changed", "fold"]

CONTEXT = 2
"""Common lines left in view on each side of a difference."""
_LEAST_FOLD = 3
_FOLD_FROM = 16
"""A section no longer than this is quicker read than unfolded."""


class DiffRegion(NamedTuple):
    """In order, a table's bands hold each line of each pane exactly once, whatever is folded."""

    kind: RegionKind
    sections: tuple[Section, ...]
    ranges: tuple[range, ...]


def whole(table: Table) -> list[DiffRegion]:
    """Only fields are compared, which costs nothing."""
    return [band for row in table for band in (_paired(row) if row[0].paired else [_entire("plain", row)])]


def compared(table: Table) -> list[DiffRegion]:
    bands: list[DiffRegion] = []
    for row in table:
        if row[0].paired:
            bands += _paired(row)
        else:
            bands += [_entire("plain", row)] if row[0].keys is None or len(row) == 1 else _among_present(row)
    return bands


def folded(bands: Sequence[DiffRegion]) -> list[DiffRegion]:
    """Nothing is folded if nothing differs, as that would leave nothing to read."""
    if not any(band.kind == "changed" for band in bands):
        return list(bands)
    return [
        piece
        for band in bands
        for piece in (_fold(band) if band.kind == "same" and all(band.ranges) else [band])
    ]


def likeness(bands: Iterable[DiffRegion]) -> float:
    """The share of the compared lines that all panes have, taking the longest pane in each band."""
    size = {"same": 0, "changed": 0}
    for band in bands:
        if band.kind in size and not band.sections[0].paired:
            size[band.kind] += max(map(len, band.ranges))
    return size["same"] / total if (total := sum(size.values())) else 1.0


def _entire(kind: RegionKind, row: tuple[Section, ...]) -> DiffRegion:
    return DiffRegion(kind, row, tuple(range(len(section.texts)) for section in row))


def _paired(row: tuple[Section, ...]) -> Iterator[DiffRegion]:
    """A value in several spellings is no disagreement, but is not folded away: 3.10 may be a version."""
    values = zip(*(section.keys or () for section in row), strict=True)
    spellings = zip(*(section.texts for section in row), strict=True)
    kinds: list[RegionKind] = [
        "changed" if len(set(keys)) > 1 else "plain" if len(set(texts)) > 1 else "same"
        for keys, texts in zip(values, spellings, strict=True)
    ]
    for kind, run in groupby(range(len(kinds)), kinds.__getitem__):
        lines = list(run)
        stretches = (
            [range(at, at + 1) for at in lines] if kind == "changed" else [range(lines[0], lines[-1] + 1)]
        )
        yield from (DiffRegion(kind, row, (stretch,) * len(row)) for stretch in stretches)


def _among_present(row: tuple[Section, ...]) -> Iterator[DiffRegion]:
    """A patch that leaves a file alone must not hide what the others' changes to it have in common."""
    present = tuple(section for section in row if section.texts)
    if len(present) < 2:
        yield _entire("changed", row)
        return
    for band in _aligned(present):
        ranges = iter(band.ranges)
        yield DiffRegion(
            band.kind, row, tuple(next(ranges) if section.texts else range(0) for section in row)
        )


def _aligned(row: tuple[Section, ...]) -> Iterator[DiffRegion]:
    keys = [section.keys or () for section in row]
    ends = tuple(map(len, keys))
    done = (0,) * len(row)
    for starts, size in _runs(common(keys)):
        stops = tuple(start + size for start in starts)
        # Blank lines and lone brackets match by chance, and would chop a rewritten passage into bits.
        telling = any(len(key.strip(" \t+-")) > 1 for key in keys[0][starts[0] : stops[0]])
        if not (telling or starts == done or stops == ends):
            continue
        if starts != done:
            yield DiffRegion("changed", row, tuple(map(range, done, starts)))
        yield DiffRegion("same", row, tuple(map(range, starts, stops)))
        done = stops
    if done != ends:
        yield DiffRegion("changed", row, tuple(map(range, done, ends)))


def _runs(places: Sequence[Sequence[int]]) -> Iterator[tuple[tuple[int, ...], int]]:
    """Common lines that follow on in every pane: where each such run starts, and its length."""
    lines = list(zip(*places, strict=True))
    # Each pane moves on by at least one line, so the sum rises by the least only if none skips any.
    for _, run in groupby(range(len(lines)), lambda at: sum(lines[at]) - at * len(places)):
        first, *rest = run
        yield lines[first], 1 + len(rest)


def _fold(band: DiffRegion) -> Iterator[DiffRegion]:
    size = len(band.ranges[0])
    at_start = not any(lines.start for lines in band.ranges)
    at_end = all(lines.stop == len(s.texts) for lines, s in zip(band.ranges, band.sections, strict=True))
    head, tail = 0 if at_start else CONTEXT, size if at_end else size - CONTEXT
    if tail - head < _LEAST_FOLD or max(len(section.texts) for section in band.sections) <= _FOLD_FROM:
        yield band
        return
    for folds, start, stop in ((False, 0, head), (True, head, tail), (False, tail, size)):
        if start < stop:
            yield DiffRegion(
                "fold" if folds else "same", band.sections, tuple(r[start:stop] for r in band.ranges)
            )
