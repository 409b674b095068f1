"""One set on the screen: the brief above, and below it the panes or what stands in their place."""

from collections.abc import Callable
from concurrent.futures import Future
from functools import cached_property
from typing import Protocol

from kbest_tui.layout.comparison import Comparison, View, ViewOptions
from kbest_tui.layout.jumps import stops
from kbest_tui.layout.pane_content import PaneContent
from kbest_tui.layout.scroll_groups import Position, ScrollGroup, Viewport
from kbest_tui.model.blind import BlindSet
from kbest_tui.model.candidates import is_code
from kbest_tui.ui.views.background import in_background
from kbest_tui.ui.views.boxes import FRAME
from kbest_tui.ui.views.brief_panel import BriefPanel
from kbest_tui.ui.views.pane_grid import PaneGrid, pane_width
from kbest_tui.ui.views.pane_state import PaneState
from kbest_tui.ui.views.tile import Tile, bottom_of, moved_down

LONGEST_PROSE = 50_000
"""Markdown cannot be rendered a screen at a time, so a longer text is not rendered."""

_AT_ONCE: dict[View, int] = {"differences": 60_000, "rendered": 12_000}
"""With more characters than this, a view is worked out in the background while the full text shows."""
_BRIEF_SHARE = 0.42
"""Of the height, at most. The panes are what is being judged."""
_ROOMY = 28
"""From this height there is room for a blank row above the panes."""


class PaneSubstitute(Protocol):
    """Something that is shown below the brief in place of the panes."""

    def draw(self, viewport: Viewport) -> list[Tile]:
        """Its tiles, placed from the top left of a room of the viewport's size."""

    def scroll_groups(self) -> list[tuple[ScrollGroup, Viewport]]:
        """Those that the keys scroll and search, as last drawn."""


class SetView:
    """Arranges one set into tiles. `turn_with` names the bindings that bring other panes on screen."""

    def __init__(self, view: BlindSet, turn_with: tuple[str, ...] = ("turn-left", "turn-right")) -> None:
        self.view = view
        self.content = PaneContent(view)
        self.pane_state = PaneState(view)
        self.brief_panel = BriefPanel(view, self.content.evidence)
        self.substitute: PaneSubstitute | None = None
        self.fold = True
        """Whether lines that all panes share are folded away."""
        self.comparison: Comparison | None = None
        self._grid = PaneGrid(view, turn_with)
        self._has_opened = False
        self._slow_options: ViewOptions | None = None
        self._job: Future[Comparison] | None = None

    @cached_property
    def is_prose(self) -> bool:
        """Whether it can be rendered as Markdown."""
        sizes = [len(pane.content.text or "") for pane in self.view.panes if pane.content.kind == "text"]
        return not is_code(self.view.language) and 0 < max(sizes, default=0) <= LONGEST_PROSE

    @property
    def is_comparing(self) -> bool:
        """Whether the full text is standing in for a view that is still being worked out."""
        return self._slow_options is not None

    def draw(
        self, viewport: Viewport, view: View, linked: bool, chosen: str = "", *, ahead: bool = False
    ) -> list[Tile]:
        """The tiles that fill the viewport. Drawn `ahead`, no pane counts as seen and no work is put off."""
        panes = self.pane_state
        panes.arrange(viewport.width)
        quoting = (panes.focus,) if panes.focus else panes.compared
        above = self.brief_panel.draw(viewport.width, int(viewport.height * _BRIEF_SHARE), quoting)
        top = bottom_of(above)
        if above and viewport.height >= _ROOMY:
            top += 1
        room = viewport._replace(height=viewport.height - top)
        if self.substitute:
            return [*above, *moved_down(self.substitute.draw(room), top)]
        if not ahead:
            panes.seen.update(panes.on_screen)
        width = pane_width(viewport.width, panes) - FRAME - 1 if view == "rendered" else 0
        comparison = self._compare(ViewOptions(panes.compared, view, linked, self.fold, width), wait=ahead)
        tiles = self._grid.draw(comparison, panes, room, chosen)
        if comparison.options.view == "differences" and not self._has_opened:
            self._has_opened = True
            if self._scroll_to_first_difference():
                tiles = self._grid.draw(comparison, panes, room, chosen)
        return [*above, *moved_down(tiles, top)]

    def scroll_groups(self, only: str = "") -> list[tuple[ScrollGroup, Viewport]]:
        """The scroll groups as last drawn, or only that of the pane with this label."""
        if self.substitute:
            return self.substitute.scroll_groups()
        wanted = self.comparison.places[only][0] if only and self.comparison else None
        return [pair for pair in self._grid.scroll_groups if wanted in (None, pair[0])]

    def start_comparing(self, when_done: Callable[[], object]) -> None:
        """Start on a slow view, one at a time. If the options change meanwhile, the next draw asks again."""
        options = self._slow_options
        if options and not self._job:
            self._job = in_background(lambda: Comparison(self.content, self.view.panes, options))
            self._job.add_done_callback(lambda _: when_done())

    def _compare(self, options: ViewOptions, *, wait: bool) -> Comparison:
        if self._job and self._job.done():
            finished, self._job = self._job.result(), None
            if finished.options == options:
                self._adopt(finished)
        self._slow_options = None
        if (
            not (self.comparison and self.comparison.options == options)
            and not wait
            and self._is_slow(options)
        ):
            self._slow_options, options = options, options._replace(view="full", width=0)
        if self.comparison and self.comparison.options == options:
            return self.comparison
        return self._adopt(Comparison(self.content, self.view.panes, options))

    def _is_slow(self, options: ViewOptions) -> bool:
        contents = (pane.content for pane in self.view.panes if pane.label in options.labels)
        size = sum(len(content.text or content.patch or "") for content in contents)
        return options.view in _AT_ONCE and size > _AT_ONCE[options.view]

    def _adopt(self, comparison: Comparison) -> Comparison:
        if self.comparison:
            comparison.take_over(self.comparison)
        self.comparison = comparison
        return comparison

    def _scroll_to_first_difference(self) -> bool:
        """Scroll if long common lines leave the first difference below the screen. Returns whether it did."""
        moved = False
        for panes, viewport in self._grid.scroll_groups:
            stop = next(stops(panes, viewport, panes.differences()[:1], "highlight"), Position())
            if len(panes.panes) > 1 and panes.position == Position() and not panes.is_in_view(stop, viewport):
                panes.show(stop, viewport)
                moved = True
        return moved
