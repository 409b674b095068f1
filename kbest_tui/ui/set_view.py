"""One set on the screen: its lineup, its sheet, and the surroundings of its panes."""

from concurrent.futures import Future

from kbest_tui.layout.comparison import Comparison, View, ViewOptions
from kbest_tui.layout.jumps import stops
from kbest_tui.layout.pane_content import PaneContent
from kbest_tui.layout.rows import Row
from kbest_tui.layout.scroll_groups import Position, Viewport
from kbest_tui.model.blind import BlindSet
from kbest_tui.ui.boxes import FRAME
from kbest_tui.ui.brief_panel import BriefPanel
from kbest_tui.ui.pane_grid import PaneGrid, pane_width
from kbest_tui.ui.pane_state import PaneState
from kbest_tui.ui.shell import Shell

_AT_ONCE: dict[View, int] = {"differences": 60_000, "rendered": 12_000}
"""With more characters than this, a view is worked out in the background while the full text shows."""


class SetView:
    def __init__(self, shell: Shell, view: BlindSet, turn_keys: str = "← →") -> None:
        self.view = view
        self.tables = PaneContent(view)
        self.pane_state = PaneState(view)
        self.context = BriefPanel(view, self.tables.evidence)
        self.board = PaneGrid(view, turn_keys)
        self.fold = True
        self.sheet: Comparison | None = None
        self._shell = shell
        self._has_opened = False
        self._wanted: ViewOptions | None = None
        self._job: Future[Comparison] | None = None

    def draw(
        self, viewport: Viewport, view: View, linked: bool, chosen: str = "", *, wait: bool = False
    ) -> list[Row]:
        """`lens` has the size of the whole stage. With `wait`, nothing is left to the background."""
        pane_state = self.pane_state
        pane_state.arrange(viewport.width)
        quoting = (pane_state.focus,) if pane_state.focus else pane_state.compared
        above = self.context.draw(viewport.width, viewport.height, quoting)
        width = pane_width(viewport.width, pane_state) - FRAME - 1 if view == "rendered" else 0
        sheet = self._sheet_for(ViewOptions(pane_state.compared, view, linked, self.fold, width), wait=wait)
        below = viewport._replace(height=viewport.height - len(above))
        rows = self.board.draw(sheet, pane_state, below, chosen)
        if sheet.plan.view == "differences" and not self._has_opened:
            self._has_opened = True
            if self._to_first_difference():
                rows = self.board.draw(sheet, pane_state, below, chosen)
        return [*above, *rows]

    @property
    def is_working(self) -> bool:
        return self._wanted is not None

    def work(self) -> None:
        """Starts on a slow view, one at a time. If the plan changes meanwhile, the next redraw asks again."""
        if (plan := self._wanted) and not self._job:
            self._job = self._shell.in_background(lambda: Comparison(self.tables, self.view.panes, plan))
            self._job.add_done_callback(lambda _: self._shell.wake())

    def _sheet_for(self, plan: ViewOptions, *, wait: bool = False) -> Comparison:
        if self._job and self._job.done():
            finished, self._job = self._job.result(), None
            if finished.plan == plan:
                self._adopt(finished)
        slow = not (self.sheet and self.sheet.plan == plan) and not wait and self._is_slow(plan)
        self._wanted = plan if slow else None
        if slow:
            plan = plan._replace(view="full", width=0)
        if self.sheet and self.sheet.plan == plan:
            return self.sheet
        return self._adopt(Comparison(self.tables, self.view.panes, plan))

    def _is_slow(self, plan: ViewOptions) -> bool:
        contents = (pane.content for pane in self.view.panes if pane.label in plan.labels)
        size = sum(len(content.text or content.patch or "") for content in contents)
        return plan.view in _AT_ONCE and size > _AT_ONCE[plan.view]

    def _adopt(self, sheet: Comparison) -> Comparison:
        if self.sheet:
            sheet.take_over(self.sheet)
        self.sheet = sheet
        return sheet

    def _to_first_difference(self) -> bool:
        """If long common lines come before it, folding alone leaves it below the screen."""
        moved = False
        for track, viewport in self.board.tracks:
            stop = next(stops(track, viewport, track.differences()[:1], "lit"), Position())
            if len(track.panes) > 1 and track.position == Position() and not track.is_in_view(stop, viewport):
                track.show(stop, viewport)
                moved = True
        return moved
