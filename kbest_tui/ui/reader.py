"""One text, large."""

from collections.abc import Callable

from kbest_tui.layout.rows import Row
from kbest_tui.layout.scroll_groups import ScrollGroup, Viewport
from kbest_tui.layout.sections import Passage, Section
from kbest_tui.ui.actions import action
from kbest_tui.ui.boxes import FRAME, Box, out_of_sight
from kbest_tui.ui.page import titled
from kbest_tui.ui.scrolling import Scrolling
from kbest_tui.ui.shell import Shell

LayOut = Callable[[int], Section]


class Reader(Scrolling):
    def __init__(
        self, shell: Shell, title: str, text: str, lay_out: LayOut | None = None, line: int = 0
    ) -> None:
        """`lay_out` dresses the text for a width, if it is more than plain. It opens at `line`."""
        super().__init__(shell)
        self._title = title
        self._text = text
        self._lay_out = lay_out or (lambda _: Passage(text).section())
        self._first_line = line
        self._shown: tuple[ScrollGroup, Viewport] | None = None

    def title(self, width: int) -> tuple[Row, Row]:
        return titled((self._title, "strong")), ()

    def hints(self) -> list[Row]:
        return self.hints_for("/wy")

    def tracks(self) -> list[tuple[ScrollGroup, Viewport]]:
        return [self._shown] if self._shown else []

    def body(self, width: int, height: int) -> list[Row]:
        viewport = self.viewport(width - FRAME, height - 2)
        if self._shown and self._shown[1].width == viewport.width:
            track = self._shown[0]
        else:
            section = self._lay_out(viewport.width - 1)
            track = ScrollGroup.of(section)
            track.seek(0, section.name, self._shown[0].top(0)[1] if self._shown else self._first_line)
        self._shown = track, viewport
        [window], box = track.windows(viewport), Box(width)
        return [box.top(()), *box.around(window.rows, height - 2), box.bottom(out_of_sight(window))]

    @action("y", group="View", label="copy", help="Copy the text")
    def copy_text(self) -> None:
        self.copy(self._text, "the text")

    @action("q", "escape", "enter", group="General", label="back", help="Go back")
    def back(self) -> None:
        self.shell.back()
