"""A page on which a set's panes can be paged, paired, zoomed and struck. Review and replay build on it."""

from kbest_tui.model.errors import KbestError
from kbest_tui.ui.actions import action
from kbest_tui.ui.viewing import Viewing


class Comparing(Viewing):
    @action("tab", "shift+tab", group="Panes", help="Put the next pane in focus, and light only its quotes")
    def move_focus(self, key: str) -> None:
        self.stage.pane_state.move_focus(1 if key == "tab" else -1)

    @action("right", "l", "left", "h", group="Panes", help="Turn to other panes")
    def turn(self, key: str) -> None:
        self.stage.pane_state.turn(1 if key in ("right", "l") else -1)

    @action("z", group="Panes", label="zoom", help="Give one pane the whole width")
    def zoom(self) -> None:
        pane_state = self.stage.pane_state
        if pane_state.zoomed:
            pane_state.back_out()
        else:
            self.with_pane("Zoom in on which?", pane_state.zoom)

    @action(
        "c",
        group="Panes",
        label="compare two",
        help="Compare one candidate with another; ← → change the second",
    )
    def compare_two(self) -> None:
        pane_state = self.stage.pane_state
        if len(pane_state.labels) - len(pane_state.struck) < 2:
            raise KbestError("There is no second candidate to compare with.")

        def against(first: str) -> None:
            self.with_pane(
                f"Compare {first} with which?", lambda second: pane_state.pair_up(first, second), but=first
            )

        self.with_pane("Compare which?", against)

    @action("-", group="Panes", label="strike", help="Strike a candidate out; the rest take its room")
    def strike(self) -> None:
        self.with_pane("Strike out which?", self.stage.pane_state.strike)

    @action("+", group="Panes", help="Bring back struck and folded candidates")
    def restore(self) -> None:
        self.stage.pane_state.restore()

    @action("escape", group="Panes", help="Leave the zoom, the pair, the focus or the search")
    def back_out(self) -> None:
        self.search = ""
        if self.current:
            self.current.pane_state.back_out()
            self.current.fold = True
