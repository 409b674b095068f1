"""The footer of keys."""

from collections.abc import Sequence
from typing import NamedTuple

from textual.app import ComposeResult
from textual.geometry import Region
from textual.screen import Screen
from textual.strip import Strip
from textual.widget import Widget
from textual.widgets import Footer

from kbest_tui.layout.rows import cells
from kbest_tui.ui.compat import FooterKey

_GAP = 2


class FooterEntry(NamedTuple):
    """One key of the footer. A click on it presses `key`."""

    key: str
    shown: str
    label: str


class CachedFooterKey(FooterKey, inherit_css=False):
    """A FooterKey that keeps its row. Textual renders it in every frame that touches the footer's row."""

    COMPONENT_CLASSES = FooterKey.COMPONENT_CLASSES

    _rows: list[Strip] | None = None

    def notify_style_update(self) -> None:
        self._rows = None
        super().notify_style_update()

    def render_lines(self, crop: Region) -> list[Strip]:
        if self._rows is None or self._rows[0].cell_length != crop.width:
            self._rows = super().render_lines(crop)
        return self._rows


class KeyFooter(Footer, inherit_css=False):
    """Textual's Footer, with the keys that the screen names, in its order, and only as many as fit.

    It is composed again only when those change. The stock one is at each move of the focus, which would
    take longer than all the rest of a decision.
    """

    def __init__(self) -> None:
        super().__init__()
        self._left: list[FooterEntry] = []
        self._right: list[FooterEntry] = []

    def show(self, left: Sequence[FooterEntry], right: Sequence[FooterEntry], width: int) -> None:
        """`left` has the most needed keys first. Those of `right` always show."""
        fitting = list(left)
        while fitting and sum(cells(f"{e.shown} {e.label}") + _GAP for e in (*fitting, *right)) >= width:
            fitting.pop()
        if (fitting, right) != (self._left, self._right):
            self._left, self._right = fitting, list(right)
            self.call_after_refresh(self.recompose)

    def compose(self) -> ComposeResult:
        if self._right:
            yield from map(_footer_key, self._left)
            yield Widget(*map(_footer_key, self._right), id="always")

    def bindings_changed(self, screen: Screen[object]) -> None:
        """Do nothing: `show` says when the keys change."""


def _footer_key(entry: FooterEntry) -> FooterKey:
    return CachedFooterKey(entry.key, entry.shown, entry.label, action="")
