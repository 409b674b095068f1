"""What stands above the panes: the brief, the source with its quotes lit, and any notes."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from kbest_tui.layout.evidence import Evidence
from kbest_tui.layout.jumps import jump
from kbest_tui.layout.rows import Row, fit
from kbest_tui.layout.scroll_groups import Position, ScrollGroup, Viewport
from kbest_tui.layout.sections import Passage, Section
from kbest_tui.model.blind import BlindSet
from kbest_tui.ui.actions import hint

_BLANK_LINES = re.compile(r"\n(?:[ \t\r]*\n)+")
_LABEL = 10
_SHARE = 0.42
"""Of the height, at most. The panes are what is being judged."""
_LONGEST_BRIEF = 6
_ROOMY = 28
"""From this height there is room for a blank row above the panes."""


class Panel(NamedTuple):
    name: str
    section: Section
    key: str = ""
    """The key that opens it large."""


class BriefPanel:
    def __init__(self, view: BlindSet, evidence: Evidence) -> None:
        self._view = view
        self._evidence = evidence
        texts = (("Brief", view.brief), ("Criteria", view.criteria))
        self._before = [
            Panel(name, Passage(_BLANK_LINES.sub("\n", text.strip())).section(), "b")
            for name, text in texts
            if text.strip()
        ]
        self._after: Sequence[Panel] = ()
        self._tracks = {panel.name: ScrollGroup.of(panel.section) for panel in self._before}
        self._quoting: tuple[str, ...] | None = None
        self._aimed: Viewport | None = None
        self.source = Section.of("")
        self.quote_lines: list[int] = []

    def tell(self, panels: Sequence[Panel]) -> None:
        """What stands below the source."""
        self._after = panels
        self._tracks |= {panel.name: ScrollGroup.of(panel.section) for panel in panels}

    def draw(self, width: int, height: int, quoting: tuple[str, ...]) -> list[Row]:
        panels = [*self._before, *self._source(quoting), *self._after]
        viewport = Viewport(width - _LABEL - 1, max(int(height * _SHARE), 1))
        rows: list[Row] = []
        for panel, share in zip(panels, self._shares(panels, viewport), strict=True):
            rows += self._panel(panel, viewport._replace(height=share)) if share else []
        return [*rows, fit((), width)] if rows and height >= _ROOMY else rows

    def next_quote(self, *, forward: bool) -> tuple[int, int]:
        """Which line of those with a quote is now in view, and how many there are."""
        if not self._aimed:
            return 0, 0
        return jump(self._tracks["Source"], self._aimed, self.quote_lines, "quote", forward=forward), len(
            self.quote_lines
        )

    def _source(self, quoting: tuple[str, ...]) -> list[Panel]:
        if not self._view.source:
            return []
        if quoting != self._quoting:
            passage, self.quote_lines = self._evidence.source(quoting)
            self.source, self._quoting, self._aimed = passage.section(), quoting, None
            self._tracks["Source"] = ScrollGroup.of(self.source)
        return [Panel("Source", self.source, "e")]

    def _shares(self, panels: Sequence[Panel], viewport: Viewport) -> list[int]:
        """Short panels get all they need, and the long ones divide the rest."""
        needs = [self._tracks[panel.name].height(viewport) for panel in panels]
        needs = [
            min(n, _LONGEST_BRIEF + viewport.height // 8) if p.name == "Brief" else n
            for p, n in zip(panels, needs, strict=True)
        ]
        shares, room = [0] * len(panels), max(viewport.height, len(panels))
        for left, at in enumerate(sorted(range(len(panels)), key=needs.__getitem__)):
            shares[at] = min(needs[at], room // (len(panels) - left))
            room -= shares[at]
        return shares

    def _panel(self, panel: Panel, viewport: Viewport) -> list[Row]:
        track = self._tracks[panel.name]
        if panel.name == "Source" and viewport != self._aimed:
            self._aimed = viewport
            self._aim(track, viewport)
        [window] = track.windows(viewport)
        rows = window.rows
        labels: list[Row] = [[(f" {panel.name}", "label")], *[()] * (len(rows) - 1)]
        if window.above or window.below:
            arrows = "↑" * bool(window.above) + "↓" * bool(window.below)
            more = [(f" {arrows} ", "accent"), *(hint(panel.key, "all") if panel.key else ())]
            labels[-1] = more if len(rows) > 1 else [(f" {panel.name[:7]}", "label"), (arrows, "accent")]
        return [[*fit(label, _LABEL), *row, (" ", "")] for label, row in zip(labels, rows, strict=True)]

    def _aim(self, track: ScrollGroup, viewport: Viewport) -> None:
        """Scrolls only if the first quote would not be wholly in view."""
        track.to_end(last=False)
        for line in self.quote_lines[:1]:
            start = next(iter(track.rows_with(line, "quote", viewport)), Position(line))
            if not track.is_in_view(start, viewport._replace(height=max(viewport.height - 1, 1))):
                track.show(start, viewport, lead=min(viewport.height // 3, 2))
            track.mark = start
