"""The base of the screens that show a list."""

from collections.abc import Sequence
from typing import ClassVar

from textual.binding import BindingType

from kbest_tui.layout.rows import Row, fit, run
from kbest_tui.ui.keys import bind, group
from kbest_tui.ui.screens.base import BaseScreen
from kbest_tui.ui.widgets.list_body import ListBody


class ListScreen(BaseScreen):
    """A list from which one row is opened. A subclass gives the rows, and says what opening one does."""

    FOOTER_RIGHT = ("help", "back")
    BINDINGS: ClassVar[list[BindingType]] = [
        *group("Move", bind("open", "enter", "open", "Open the row under the cursor", label="open")),
        *group("General", bind("back", "q escape", "app.pop_screen", "Go back", label="back")),
    ]

    body: ListBody

    def __init__(self, cursor: int = 0) -> None:
        super().__init__(ListBody(self, cursor))

    def row_count(self) -> int:
        raise NotImplementedError

    def rows(self, places: range, width: int) -> Sequence[Row]:
        """The rows at these places, which are the ones on screen."""
        raise NotImplementedError

    def open_row(self, place: int) -> None:
        raise NotImplementedError

    def footer_keys(self) -> Sequence[str]:
        return ("open",)

    def action_open(self) -> None:
        if self.row_count():
            self.open_row(self.body.cursor)


def column(text: str, width: int, roles: str = "") -> Row:
    """One cell of a list's row, with the gap behind it."""
    return [*fit([run(text, roles)], width), ("  ", "")]


def next_filter(value: str, values: Sequence[str]) -> str:
    """The value after this one, in a ring that begins and ends with no filter."""
    ring = ["", *values]
    return ring[(ring.index(value) + 1) % len(ring)] if value in ring else ""
