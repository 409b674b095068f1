"""Data goes to stdout, talk and progress to stderr."""

import shlex
import sys
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import cache
from pathlib import Path

from kbest_tui.model.progress import Progress
from kbest_tui.text.cells import visible

_PATIENCE = 0.4
"""Seconds of work before a bar is worth drawing."""
_REDRAW = 0.1


def say(text: str) -> None:
    """Prints a message for the user, with control characters made visible."""
    print(visible(text), file=sys.stderr)


def emit(text: str) -> None:
    """Prints a command's result, with control characters made visible."""
    print(visible(text))


def shell_path(path: Path) -> str:
    """The path as the user would type it from here."""
    here = Path.cwd()
    return shlex.quote(str(path.relative_to(here) if path.is_relative_to(here) else path))


@contextmanager
def progress(title: str) -> Iterator[Progress]:
    """A progress bar that appears on a terminal once the work has taken a moment."""
    started = time.monotonic()
    with ExitStack() as stack:
        bar = cache(lambda: _bar(title, stack))

        def update(done: int, total: int) -> None:
            if time.monotonic() - started > _PATIENCE and sys.stderr.isatty():
                bar()(done, total)

        yield update


def _bar(title: str, stack: ExitStack) -> Progress:
    from rich.console import Console
    from rich.progress import Progress as Bars

    # It is drawn from here and not by a thread, since work is not forked beside threads.
    console = Console(stderr=True)
    bars = stack.enter_context(
        Bars(console=console, transient=True, auto_refresh=False, redirect_stdout=False)
    )
    task, drawn_at = bars.add_task(title), 0.0

    def update(done: int, total: int) -> None:
        nonlocal drawn_at
        if is_due := time.monotonic() - drawn_at > _REDRAW:
            drawn_at = time.monotonic()
        bars.update(task, completed=done, total=total or None, refresh=is_due)

    return update
