"""The stack of pages and the one door for input, with no terminal behind it.

Every key goes through `Shell.press`, which has finished with it before it takes the next. That is why keys
typed ahead act exactly as keys typed slowly.
"""

import threading
from collections.abc import Callable
from concurrent.futures import Future
from typing import TYPE_CHECKING, TypeVar

from kbest_tui.layout.rows import Row, cells, fit
from kbest_tui.ui.actions import pressed_by

if TYPE_CHECKING:
    from kbest_tui.ui.page import Page

T = TypeVar("T")

_LEAST_WIDTH, _LEAST_HEIGHT = 30, 10
_CONTROL_KEYS = {"\r": "enter", "\n": "enter", "\t": "tab", "\x1b": "escape", "\x7f": "backspace"}


class Shell:
    def __init__(self, width: int = 80, height: int = 24, theme: str = "dark") -> None:
        self.theme = theme
        self.pages: list[Page] = []
        self.wake: Callable[[], None] = lambda: None
        """Asks, from any thread, to be drawn again."""
        self.copy: Callable[[str], None] = lambda _: None
        self._size = width, height
        self._frame: list[Row] | None = None

    @property
    def running(self) -> bool:
        return bool(self.pages)

    def push(self, page: "Page") -> None:
        self.pages.append(page)
        self.invalidate()

    def back(self) -> None:
        self.pages.pop()

    def quit(self) -> None:
        self.pages.clear()

    def resize(self, width: int, height: int) -> None:
        self._size = width, height
        self.invalidate()

    def invalidate(self) -> None:
        self._frame = None

    def frame(self) -> list[Row]:
        """The whole screen, each row exactly as wide as it."""
        if self._frame is None:
            width, height = self._size
            rows = (
                self.pages[-1].draw(max(width, _LEAST_WIDTH), max(height, _LEAST_HEIGHT))
                if self.pages
                else []
            )
            if width < _LEAST_WIDTH or height < _LEAST_HEIGHT:
                rows = [
                    fit(row, width) for row in [[("Too small. Enlarge me.", "warn")], *[()] * (height - 1)]
                ]
            self._frame = rows
        return self._frame

    def press(self, key: str) -> None:
        """`key` is a character, or a name such as `enter` or `ctrl+c`."""
        if key == "ctrl+c":
            self.quit()
        elif self.pages:
            if not self.pages[-1].mode:
                self.frame()  # A key acts on what would have been on screen, drawn yet or not.
            self.pages[-1].press(key)
        self.invalidate()

    def paste(self, text: str) -> None:
        if self.pages and (mode := self.pages[-1].mode):
            mode.paste(text)
            self.invalidate()
            return
        for character in text.replace("\r\n", "\n"):
            self.press(_CONTROL_KEYS.get(character, character))

    def click(self, x: int, y: int) -> None:
        edge = 0
        for text, roles in self.frame()[y] if y < len(self.frame()) else ():
            edge += cells(text)
            if x < edge and (key := pressed_by(roles)):
                # While a rationale is open, a click on a pane's number must not type into it.
                if len(key) > 1 or not self.pages[-1].is_typing:
                    self.press(key)
                return
            if x < edge:
                break
        if self.pages:
            self.pages[-1].click(x, y)
        self.invalidate()

    def tick(self) -> bool:
        """Comes a few times a second. Says whether there is something new to draw."""
        change_notice = [page.tick() for page in self.pages]
        return any(change_notice)

    def idle(self) -> None:
        """Comes once the frame is on the terminal."""
        if self.pages:
            self.pages[-1].idle()

    def in_background(self, work: Callable[[], T]) -> Future[T]:
        """On a daemon thread, so that quitting never waits for it."""
        future: Future[T] = Future()

        def run() -> None:
            try:
                future.set_result(work())
            except Exception as error:  # noqa: BLE001 - it is raised again where the result is read
                future.set_exception(error)

        threading.Thread(target=run, daemon=True).start()
        return future
