"""The widgets that put tiles on the terminal."""

from collections.abc import Sequence

from rich.segment import Segment
from rich.style import Style
from textual import events
from textual.geometry import Region, Size
from textual.message import Message
from textual.reactive import Reactive
from textual.selection import Selection
from textual.strip import Strip
from textual.widget import Widget

from kbest_tui.layout.rows import Row, cells, plain
from kbest_tui.ui.keys import CLICK_ROLE
from kbest_tui.ui.theme import strip, style
from kbest_tui.ui.views.tile import Tile

_WHEEL_ROWS = 3
_NOT_COPIED = frozenset(("border", "focus", "chosen", "gutter"))
"""The roles of frames and line numbers."""


class Changed(Message):
    """Something that the screen shows has changed, and not by a key."""


class BindingClicked(Message):
    """A hint was clicked."""

    def __init__(self, binding_id: str) -> None:
        super().__init__()
        self.binding_id = binding_id


def place(widget: Widget, region: Region) -> None:
    """Move a widget whose position is absolute. Textual lays the screen out again only if it did move."""
    widget.styles.offset = region.offset
    widget.styles.width, widget.styles.height = region.size


def blank_lines(widget: Widget, crop: Region) -> list[Strip]:
    """The background of a widget that others cover. It is one strip, so Textual cuts it up only once."""
    return [Strip.blank(crop.width, style(widget.app.theme, ""))] * crop.height


class _Unscrolled(Widget):
    """A widget that Textual never scrolls, so that a change of its size needs no second pass of layout."""

    virtual_size = Reactive(Size(0, 0), repaint=False)


class RowsView(_Unscrolled):
    """Shows one tile, and sends the terminal only the rows that have changed."""

    def __init__(self, id: str | None = None) -> None:
        super().__init__(id=id)
        self.tile = Tile((), 0)
        self._placed_at: Region | None = None
        self._strips: list[Strip] = []

    def show(self, tile: Tile) -> None:
        region = Region(tile.x, tile.y, tile.width, len(tile.rows))
        theme = self.app.theme
        before, self._strips = self._strips, [strip(theme, row) for row in tile.rows]
        self.tile = tile
        if region != self._placed_at:
            self._placed_at = region
            place(self, region)
            self.refresh()
        elif changed := [y for y, row in enumerate(self._strips) if row is not before[y]]:
            self.refresh(Region(0, changed[0], tile.width, changed[-1] - changed[0] + 1))

    def render_lines(self, crop: Region) -> list[Strip]:
        """The rows in view. They come styled, so this skips Textual's slow pass over each segment."""
        selection = self.text_selection
        rows = [self._styled(y, selection) for y in crop.line_range]
        if crop.column_span == (0, self.tile.width):
            return rows
        return [row.crop_extend(crop.x, crop.right, None) for row in rows]

    def render_line(self, y: int) -> Strip:
        """A row with the offsets by which Textual finds the character under the pointer."""
        return self._styled(y, None).apply_offsets(0, y)

    def get_selection(self, selection: Selection) -> tuple[str, str]:
        spans = ((row, selection.get_span(y)) for y, row in enumerate(self.tile.rows))
        return "\n".join(_copied(row, *span) for row, span in spans if span), "\n"

    def on_click(self, event: events.Click) -> None:
        if self.text_selection or event.button != 1 or event.y >= len(self.tile.rows):
            return
        if binding_id := _binding_at(self.tile.rows[event.y], event.x):
            self.post_message(BindingClicked(binding_id))
        elif self.tile.on_click:
            self.tile.on_click(event.x, event.y)
            self.post_message(Changed())
            event.prevent_default()

    def on_mouse_scroll_down(self) -> None:
        self._turn_wheel(_WHEEL_ROWS)

    def on_mouse_scroll_up(self) -> None:
        self._turn_wheel(-_WHEEL_ROWS)

    def _turn_wheel(self, rows: int) -> None:
        if self.tile.on_scroll:
            self.screen.clear_selection()
            self.tile.on_scroll(rows)
            self.post_message(Changed())

    def _styled(self, y: int, selection: Selection | None) -> Strip:
        if y >= len(self._strips):
            return Strip.blank(self.tile.width, style(self.app.theme, ""))
        whole = self._strips[y]
        span = selection.get_span(y) if selection else None
        if span is None:
            return whole
        start = cells(whole.text[: span[0]])
        end = whole.cell_length if span[1] < 0 else cells(whole.text[: span[1]])
        selected = Strip(Segment.apply_style(whole.crop(start, end), post_style=Style(reverse=True)))
        return Strip.join([whole.crop(0, start), selected, whole.crop(end)])


class TileArea(_Unscrolled):
    """Shows some tiles, each in a `RowsView`. These are reused, since mounting a widget costs a frame."""

    def __init__(self) -> None:
        super().__init__()
        self._views: list[RowsView] = []

    def show(self, tiles: Sequence[Tile]) -> None:
        added = [RowsView() for _ in tiles[len(self._views) :]]
        self._views += added
        for view, tile in zip(self._views, tiles, strict=False):
            view.show(tile)
        for view in self._views[len(tiles) :]:
            view.show(Tile((), 0))
        if added:
            self.mount_all(added)

    def render_lines(self, crop: Region) -> list[Strip]:
        return blank_lines(self, crop)


def _binding_at(row: Row, x: int) -> str:
    for text, roles in row:
        x -= cells(text)
        if x < 0:
            return next((role[1:] for role in roles.split() if role.startswith(CLICK_ROLE)), "")
    return ""


def _copied(row: Row, start: int, end: int) -> str:
    """The characters of a row from `start` to `end`, or to its end if that is -1, without its frame."""
    end = len(plain(row)) if end < 0 else end
    pieces = []
    for text, roles in row:
        if _NOT_COPIED.isdisjoint(roles.split()):
            pieces.append(text[max(start, 0) : max(end, 0)])
        start, end = start - len(text), end - len(text)
    return "".join(pieces).rstrip()
