"""The base of the widgets that fill a screen between its header and its status line."""

from textual import events

from kbest_tui.ui.views.tile import Tile
from kbest_tui.ui.widgets.status_bar import StatusBar
from kbest_tui.ui.widgets.tiles import TileView


class Body(TileView, can_focus=True):
    """The main widget of a screen. It has the focus while no prompt is open, so its bindings apply."""

    FOCUS_ON_CLICK = False

    @property
    def bar(self) -> StatusBar:
        """Where it shows notices and asks for input."""
        return self.screen.query_one(StatusBar)

    def on_focus(self, event: events.Focus) -> None:
        """Keep Textual from styling and painting the whole body again: nothing in it shows the focus."""
        event.prevent_default()

    def on_blur(self, event: events.Blur) -> None:
        event.prevent_default()

    def draw(self, width: int, height: int) -> list[Tile]:
        """Arrange the content in that room."""
        raise NotImplementedError
