"""Opens a text, read-only, in the user's editor or pager."""

import os
import shlex
import signal
import subprocess
import tempfile
from pathlib import Path

from textual.app import App, SuspendNotSupported

from kbest_tui.model.errors import KbestError
from kbest_tui.text.cells import visible


def open_read_only(app: App[None], file_name: str, text: str) -> None:
    """Give the terminal to `$VISUAL`, `$EDITOR` or `$PAGER` until it exits. Changes to the file are lost.

    A pager may pass terminal codes on, so they are written as symbols.
    """
    command = next(filter(None, map(os.environ.get, ("VISUAL", "EDITOR", "PAGER"))), "less")
    with tempfile.TemporaryDirectory(prefix="kbest-") as folder:
        path = Path(folder, file_name)
        path.write_text(visible(text), encoding="utf-8")
        path.chmod(0o400)
        # Ctrl+c is meant for the editor. Unlike SIG_IGN, a handler is not inherited by it.
        handler = signal.signal(signal.SIGINT, lambda *_: None)
        try:
            with app.suspend():
                status = subprocess.call(f"{command} {shlex.quote(str(path))}", shell=True)
        except SuspendNotSupported as error:
            raise KbestError("An editor can be opened only from a terminal.") from error
        finally:
            signal.signal(signal.SIGINT, handler)
    if status:
        raise KbestError(f"`{command}` exited with status {status}. Set $EDITOR or $PAGER to choose another.")
