"""The widget that shows a long list."""

from collections.abc import Sequence
from typing import ClassVar, Protocol

from textual.binding import BindingType

from kbest_tui.layout.rows import Row, fit, styled
from kbest_tui.layout.scroll_groups import Window
from kbest_tui.ui.keys import bind, group
from kbest_tui.ui.views.boxes import FRAME, Box
from kbest_tui.ui.views.tile import Tile
from kbest_tui.ui.widgets.body import Body
from kbest_tui.ui.widgets.tiles import BindingClicked


class RowSource(Protocol):
    """What a list gets its rows from."""

    def row_count(self) -> int: ...

    def rows(self, places: range, width: int) -> Sequence[Row]: ...


class ListBody(Body):
    """A list with a cursor. Unlike Textual's OptionList, it asks only for the rows that are on screen."""

    BINDINGS: ClassVar[list[BindingType]] = group(
        "Move",
        bind("down", "down j", "step(1)", "Move the cursor"),
        bind("up", "up k", "step(-1)", "Move the cursor"),
        bind("page-down", "pagedown space", "step_pages(1)", "Move by a screen"),
        bind("page-up", "pageup", "step_pages(-1)", "Move by a screen"),
        bind("top", "g home", "go_to_end(False)", "Go to the first, or the last"),
        bind("bottom", "G end", "go_to_end(True)", "Go to the first, or the last"),
    )

    def __init__(self, source: RowSource, cursor: int = 0) -> None:
        super().__init__()
        self._source = source
        self._cursor = cursor
        self._top: int | None = None
        self._page = 1

    @property
    def cursor(self) -> int:
        """The place of the current row. It is within the list, even if that has just shrunk."""
        return max(min(self._cursor, self._source.row_count() - 1), 0)

    @cursor.setter
    def cursor(self, place: int) -> None:
        self._cursor = place

    def draw(self, width: int, height: int) -> list[Tile]:
        count, cursor, box, self._page = self._source.row_count(), self.cursor, Box(width), height - 2
        top = cursor - self._page // 2 if self._top is None else self._top
        self._top = max(min(top, cursor, count - self._page), cursor - self._page + 1, 0)
        places = range(self._top, min(self._top + self._page, count))
        rows = [
            _list_row(row, width - FRAME, is_current=place == cursor)
            for place, row in zip(places, self._source.rows(places, width - FRAME - 1), strict=False)
        ]
        rows = rows or [fit([(" Nothing here.", "muted")], width - FRAME)]
        position = [(f"{cursor + 1:,} of {count:,}", "muted")] if count else []
        window = Window(rows, places.start, count - places.stop)
        framed = [box.top(()), *box.scrolled(window, self._page), box.bottom(position)]
        return [Tile(framed, width, on_scroll=self.action_step, on_click=self._click)]

    def action_step(self, rows: int) -> None:
        self.cursor += rows

    def action_step_pages(self, pages: int) -> None:
        self.cursor += pages * self._page

    def action_go_to_end(self, last: bool) -> None:
        self.cursor = self._source.row_count() if last else 0

    def _click(self, _x: int, y: int) -> None:
        """Move the cursor to the row, or open it if the cursor is there."""
        if 1 <= y <= self._page and not self.bar.prompt:
            place = (self._top or 0) + y - 1
            if place == self.cursor:
                self.post_message(BindingClicked("open"))
            self.cursor = place


def _list_row(row: Row, width: int, *, is_current: bool) -> Row:
    if is_current:
        return styled(fit([("›", "accent strong"), *row], width), "selected")
    return fit([(" ", ""), *row], width)
