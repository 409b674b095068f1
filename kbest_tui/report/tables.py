"""A report as tables of words and bars, before it is drawn for a terminal or as Markdown."""

import math
from collections.abc import Sequence
from typing import Literal

from msgspec import Struct

Tone = Literal["plain", "good", "bad", "doubt", "span", "rest"]

GLYPHS: dict[Tone, str] = {"plain": "▇", "good": "▇", "bad": "×", "doubt": "▇", "span": "━", "rest": "·"}
"""The parts of one bar differ in shape, so it can be read without colour."""
MISSING = "–"


class Bar(Struct, frozen=True):
    """A bar in a table, made of shares of the full width. `mark` is a share to hold them against."""

    parts: tuple[tuple[float, Tone], ...]
    mark: float | None = None

    def cells(self, width: int) -> list[tuple[str, Tone]]:
        """Return the glyph and the tone of each cell of the bar, at this width."""
        tones: list[Tone] = []
        reached = 0.0
        for share, tone in self.parts:
            reached += share
            # However small a part is, it shows: one wrong pick is not none.
            tones += [tone] * max(round(reached * width) - len(tones), share > 0 and tone != "rest")
        while len(tones) > width:
            tones.remove(max(tones, key=tones.count))
        tones += ["rest"] * (width - len(tones))
        cells = [(GLYPHS[tone], tone) for tone in tones]
        if self.mark is not None:
            cells[min(int(self.mark * width), width - 1)] = "│", "doubt"
        return cells


ReportRow = Sequence[str | Bar]


class Table(Struct, frozen=True, kw_only=True):
    """One table of a report. The first column names the row, and the others hold figures or bars."""

    title: str
    finding: str = ""
    """What the table comes to, in a sentence."""
    columns: Sequence[str] = ()
    rows: Sequence[ReportRow] = ()
    highlight: str = ""
    """The name of the row that matters most."""
    notes: Sequence[str] = ()
    """What these figures leave out."""
    legend: Sequence[tuple[str, str]] = ()
    """Terms and their meanings, needed only the first time."""


class ReportSection(Struct, frozen=True):
    """The tables on all the sets, or on one group of a split."""

    heading: str
    tables: Sequence[Table]


def bar(share: float, tone: Tone = "plain", mark: float | None = None) -> Bar:
    return Bar(((share, tone),), mark)


def percent(share: float | None) -> str:
    """Spell a share as a percentage, which is 0% or 100% only where that is exact."""
    if share is None:
        return MISSING
    return f"{share:.0%}" if share in (0, 1) else f"{min(max(share, 0.001), 0.999):.1%}"


def bound(share: float | None) -> str:
    """Spell an upper bound as a percentage, rounded up so that it is still a bound."""
    return percent(share and math.ceil(share * 1000) / 1000)


def out_of(count: int, total: int) -> str:
    return f"{count:,} of {total:,}"
