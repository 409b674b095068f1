"""Shows the progress of work that holds the screen up for longer than a moment."""

import sys
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from typing import Any

from textual.app import App, SuspendNotSupported

from kbest_tui.model.progress import Progress

_PATIENCE = 0.3
_REDRAW = 0.1
_CLEAR_LINE = "\r\x1b[K"


@contextmanager
def show_progress(app: App[Any], title: str) -> Iterator[Progress]:
    """A `ShowProgress` for work on the app's own thread. The screen gives way to one counting line."""
    due = time.monotonic() + _PATIENCE
    suspended = False

    def update(done: int, total: int) -> None:
        nonlocal due, suspended
        if time.monotonic() < due:
            return
        due = time.monotonic() + _REDRAW
        with suppress(SuspendNotSupported):
            if not suspended:
                stack.enter_context(app.suspend())
                stack.callback(_write, "")
                suspended = True
            _write(f"{title}: {done:,} of {total:,}")

    stack = ExitStack()
    try:
        yield update
    finally:
        stack.close()  # Textual would not resume if an error passed through `suspend`.


def _write(line: str) -> None:
    print(_CLEAR_LINE + line, end="", file=sys.__stderr__, flush=True)
