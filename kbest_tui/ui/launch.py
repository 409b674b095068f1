"""Opens a screen on the user's terminal."""

import os
import signal
import sys
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import TYPE_CHECKING

from kbest_tui.model.errors import KbestError
from kbest_tui.review.controller import ReviewController
from kbest_tui.session.store import Session
from kbest_tui.ui.shell import Shell

if TYPE_CHECKING:
    from kbest_tui.review.history import History
    from kbest_tui.ui.page import Page

_STDIN, _STDERR = 0, 2


def review(controller: ReviewController, welcome: str = "", *, closes: bool = False) -> None:
    from kbest_tui.ui.review import Review

    _run(lambda shell: Review(shell, controller, welcome, closes=closes))


def replay(history: "History") -> None:
    from kbest_tui.ui.replay import Replay

    _run(lambda shell: Replay(shell, history))


def review_sets(session: Session, who: str, set_ids: Sequence[str]) -> None:
    """For a program that is not kbest. The screen gets a process of its own, so this works from any thread
    and beside any event loop."""
    import subprocess

    _need_terminal()
    only = [f"--set={set_id}" for set_id in set_ids]
    command = [
        sys.executable,
        "-m",
        "kbest_tui",
        "review",
        "--ask",
        str(session.path),
        f"--reviewer={who}",
        *only,
    ]
    if subprocess.run(command, check=False).returncode:
        raise KbestError("the review screen failed; its message is above.")
    session.refresh()


def has_terminal() -> bool:
    """Textual draws on stderr. Keys may come from /dev/tty, where stdin is a pipe that held the input."""
    if not os.isatty(_STDERR):
        return False
    with suppress(OSError):
        os.close(os.open("/dev/tty", os.O_RDONLY))
        return True
    return os.isatty(_STDIN)


def _need_terminal() -> None:
    if not has_terminal():
        raise KbestError("this needs a terminal. Without one, use `kbest show` and `kbest decide`.")


def _run(first_page: Callable[[Shell], "Page"]) -> None:
    _need_terminal()
    if not os.isatty(_STDIN):
        os.dup2(os.open("/dev/tty", os.O_RDONLY), _STDIN)
    # A frame then waits 2 ms at most for its turn, and less for a background thread to let go.
    os.environ.setdefault("TEXTUAL_FPS", "500")
    sys.setswitchinterval(0.0002)

    from kbest_tui.ui import curtain
    from kbest_tui.ui.theme import preferred_theme

    shell = Shell(theme=preferred_theme())
    shell.push(first_page(shell))
    # Held back until the app can answer it by leaving the terminal in order.
    signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGTERM})
    with curtain.raised(shell):
        from kbest_tui.ui.app import KbestApp

        app = KbestApp(shell)
        app.run()
    if app.failure:
        raise app.failure
