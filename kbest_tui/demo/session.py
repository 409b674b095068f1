"""The session that `kbest demo` reviews."""

import os
import tempfile
from pathlib import Path

from kbest_tui import demo
from kbest_tui.check.run import check
from kbest_tui.intake.reader import Intake, Options
from kbest_tui.session.add import HOME, add
from kbest_tui.session.declare import SettingsUpdate
from kbest_tui.session.store import Session


def open_demo(folder: Path | None = None) -> Session:
    """It needs nothing, not even a current folder that can be written to."""
    home = HOME if os.access(".", os.W_OK) else Path(tempfile.mkdtemp(prefix="kbest-"))
    session, _ = add(folder or home / "demo", Intake(demo.FILES, Options()), SettingsUpdate())
    check(session)
    return session
