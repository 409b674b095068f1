"""Some of a set's panes, compared in one view."""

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
    """Which panes are compared, and how."""

    labels: tuple[str, ...]
    view: View = "differences"
    linked: bool = True
    fold: bool = True
    width: int = 0
    """Only Markdown is laid out for a width beforehand."""


class Comparison:
    """Puts each pane in a scroll group, with those that it stands level with."""

    def __init__(self, content: PaneContent, panes: Sequence[Pane], options: ViewOptions) -> None:
        self.options = options
        self.places: dict[str, tuple[ScrollGroup, int]] = {}
        """Each label's group, and its position in that group's regions."""
        self._groups: dict[ScrollGroup, list[str]] = {}
        self.differences = 0
        self.unrelated = False
        for alike in content.groups([pane for pane in panes if pane.label in options.labels]):
            self._place(content, alike)

    def peers(self, group: ScrollGroup, on_screen: Sequence[str]) -> tuple[int, ...]:
        return tuple(position for position, label in enumerate(self._groups[group]) if label in on_screen)

    def take_over(self, earlier: "Comparison") -> None:
        """Scroll to where an earlier comparison of the same panes was."""
        for label, (group, pane) in self.places.items():
            if label in earlier.places and any((place := earlier.places[label])[0].position):
                group.seek(pane, *place[0].top(place[1]))

    def _place(self, content: PaneContent, panes: Sequence[Pane]) -> None:
        view = self.options.view
        table = content.table(panes, whole=view != "differences", rendered_at=self.options.width)
        cut = regions.compared(table) if view == "differences" else regions.whole(table)
        alike = view == "differences" and regions.likeness(cut) >= _LEVEL_FROM
        self.differences += sum(region.kind == "changed" for region in cut)
        text = content.kind(panes[0]) == "text"
        self.unrelated |= view == "differences" and text and not alike
        if view == "differences" and self.options.fold:
            cut = regions.folded(cut)
        marked = alike or not text
        together = (
            ScrollGroup(cut, range(len(panes)), marked=marked) if self.options.linked and marked else None
        )
        labels = [pane.label for pane in panes]
        for position, pane in enumerate(panes):
            group = together or ScrollGroup(cut, [position], marked=marked)
            self.places[pane.label], self._groups[group] = (group, position), labels
