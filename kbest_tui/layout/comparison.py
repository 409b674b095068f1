"""A sheet: some of a set's panes in one view."""

from collections.abc import Sequence
from typing import Literal, NamedTuple

from kbest_tui.layout import regions
from kbest_tui.layout.pane_content import PaneContent
from kbest_tui.layout.scroll_groups import ScrollGroup
from kbest_tui.model.blind import Pane

View = Literal["differences", "full", "rendered"]

_LEVEL_FROM = 0.2
"""Texts with less than this in common read better each on its own than padded to stand level."""


class ViewOptions(NamedTuple):
    labels: tuple[str, ...]
    view: View = "differences"
    linked: bool = True
    fold: bool = True
    width: int = 0
    """Only Markdown is laid out for a width beforehand."""


class Comparison:
    def __init__(self, tables: PaneContent, panes: Sequence[Pane], plan: ViewOptions) -> None:
        self.plan = plan
        self.places: dict[str, tuple[ScrollGroup, int]] = {}
        """Each label's track, and its position in that track's bands."""
        self._groups: dict[ScrollGroup, list[str]] = {}
        self.differences = 0
        self.unrelated = False
        for group in tables.groups([pane for pane in panes if pane.label in plan.labels]):
            self._place(tables, group)

    def peers(self, track: ScrollGroup, on_screen: Sequence[str]) -> tuple[int, ...]:
        return tuple(position for position, label in enumerate(self._groups[track]) if label in on_screen)

    def take_over(self, earlier: "Comparison") -> None:
        """Carries on from the same place."""
        for label, (track, pane) in self.places.items():
            if label in earlier.places and any((place := earlier.places[label])[0].position):
                track.seek(pane, *place[0].top(place[1]))

    def _place(self, tables: PaneContent, group: Sequence[Pane]) -> None:
        view = self.plan.view
        table = tables.table(group, whole=view != "differences", rendered_at=self.plan.width)
        cut = regions.compared(table) if view == "differences" else regions.whole(table)
        alike = view == "differences" and regions.likeness(cut) >= _LEVEL_FROM
        self.differences += sum(band.kind == "changed" for band in cut)
        text = tables.kind(group[0]) == "text"
        self.unrelated |= view == "differences" and text and not alike
        if view == "differences" and self.plan.fold:
            cut = regions.folded(cut)
        marked = alike or not text
        together = ScrollGroup(cut, range(len(group)), marked=marked) if self.plan.linked and marked else None
        labels = [pane.label for pane in group]
        for position, pane in enumerate(group):
            track = together or ScrollGroup(cut, [position], marked=marked)
            self.places[pane.label], self._groups[track] = (track, position), labels
