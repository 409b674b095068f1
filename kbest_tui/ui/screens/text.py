"""The screen that shows one text, large."""

from collections.abc import Callable, Sequence
from typing import ClassVar

from textual.binding import BindingType

from kbest_tui.layout.rows import Row
from kbest_tui.layout.sections import Passage, Section
from kbest_tui.ui.keys import bind, group
from kbest_tui.ui.screens.base import BaseScreen, titled
from kbest_tui.ui.widgets.text_body import TextBody


class TextScreen(BaseScreen):
    """A text to read, search and copy. It opens at `line`.

    `lay_out` gives its lines for a width, if they are more than the plain text.
    """

    FOOTER_RIGHT = ("help", "close")
    BINDINGS: ClassVar[list[BindingType]] = [
        *group("View", bind("copy", "y", "copy", "Copy the selected text, or else all of it", label="copy")),
        *group("General", bind("close", "q escape enter", "app.pop_screen", "Go back", label="back")),
    ]

    body: TextBody

    def __init__(
        self, heading: str, text: str, lay_out: Callable[[int], Section] | None = None, line: int = 0
    ) -> None:
        super().__init__(TextBody(lay_out or (lambda _: Passage(text).section()), line))
        self._heading = heading
        self._text = text

    def header(self, width: int) -> tuple[Row, Row]:
        return titled((self._heading, "strong")), ()

    def footer_keys(self) -> Sequence[str]:
        return "search", "wrap", "copy"

    def action_copy(self) -> None:
        selected = self.get_selected_text()
        self.body.copy(selected or self._text, "the selection" if selected else "the text")
