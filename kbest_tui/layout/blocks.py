"""Blocks: the pieces of a band that are compared word by word, and wrapped, as one."""

from collections.abc import Sequence

from kbest_tui.layout.lines import Line
from kbest_tui.layout.marks import lit_words, loud_lines
from kbest_tui.layout.regions import DiffRegion
from kbest_tui.layout.rows import Run, width_of
from kbest_tui.text.cells import counted

_MOST_LINES = 40
_MOST_CHARACTERS = 4_000

_MARGIN = (" ", "")
_ALONE, _SOME = ("▌", "differs"), ("╎", "differs")
"""For a line that no rival has, and one that some have."""
_DISAGREES = ("≠ ", "differs strong")
_SPELT = ("≈ ", "differs")
"""For one value in several spellings."""


def stride(band: DiffRegion) -> int:
    """How many of its lines make a block. Inside one, panes flow without gaps; and a long band must cost
    little more than what is on screen."""
    if band.kind == "fold":
        return len(band.ranges[0])
    side_by_side = band.kind == "plain" and len(band.sections) > 1 and band.sections[0].keys is None
    if band.kind != "changed" and not side_by_side:
        return 1
    sizes = [
        list(map(len, s.texts[r.start : r.stop])) for s, r in zip(band.sections, band.ranges, strict=True)
    ]
    if all(len(each) <= _MOST_LINES and sum(each) <= _MOST_CHARACTERS for each in sizes):
        return _MOST_LINES
    return max(
        min(_MOST_CHARACTERS // max(max(each, default=0) for each in [*sizes, [1]]), _MOST_LINES // 2), 1
    )


def part_of(band: DiffRegion, start: int, size: int) -> DiffRegion:
    return band._replace(ranges=tuple(lines[start : start + size] for lines in band.ranges))


def block_lines(
    band: DiffRegion, panes: Sequence[int], peers: tuple[int, ...], *, marked: bool
) -> list[list[Line]]:
    """Each line starts with a one-cell margin, which says whether it differs if `marked`. That is judged
    among all the band's panes, and words are lit among the `peers` that stand side by side."""
    if band.kind == "fold":
        what = counted(len(band.ranges[0]), "row" if band.sections[0].paired else "line")
        return [[Line(f"┄┄ {what} the same ", gutter=[_MARGIN], roles="faint", fill="┄")] for _ in panes]
    lit = (
        lit_words(band, peers if len(peers) > 1 else range(len(band.sections)))
        if band.kind == "changed"
        else {}
    )
    return [
        [_marked(band, pane, at, marked).lit(lit.get((pane, at), ())) for at in band.ranges[pane]]
        for pane in panes
    ]


def _marked(band: DiffRegion, pane: int, at: int, marked: bool) -> Line:
    section = band.sections[pane]
    line = section.line(at)
    if section.paired and band.kind != "same":
        return line._replace(
            gutter=[_MARGIN, *line.gutter[:-1], _DISAGREES if band.kind == "changed" else _SPELT]
        )
    margin = _margin(band, pane, at) if marked and band.kind == "changed" else _MARGIN
    return line._replace(gutter=[margin, *line.gutter], hanging=[margin, (" " * width_of(line.gutter), "")])


def _margin(band: DiffRegion, pane: int, at: int) -> Run:
    section = band.sections[pane]
    if section.quiet and section.quiet(at):
        # The same change in another place differs by its context alone.
        return _MARGIN if any(loud_lines(band, each) for each in range(len(band.sections))) else _ALONE
    key = (section.keys or section.texts)[at]
    shared = any(key in rival.key_set for other, rival in enumerate(band.sections) if other != pane)
    return _SOME if shared else _ALONE
