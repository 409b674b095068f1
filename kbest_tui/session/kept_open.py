"""Sessions that the library keeps open between calls, since opening one costs more than a call's work."""

import atexit
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from kbest_tui.session import folder
from kbest_tui.session.lock import Lock, no_fork
from kbest_tui.session.store import Session

_MOST = 8

_locks: dict[Path, Lock] = {}
_idle: dict[Path, Session] = {}
"""The open sessions that no call is using, least recently used first. Hold `no_fork`."""


@contextmanager
def locked_session(path: Path, *, create: bool = False) -> Iterator[Session]:
    """The session at `path`, locked and level with its files. No thread forks until the block ends."""
    if create and not folder.is_session(path):
        folder.create(path)
    folder.require_session(path)
    path = path.absolute()
    lock = _locks.setdefault(path, Lock(path))
    with lock(), no_fork:
        session = _take(path) or Session(path, lock=lock)
        try:
            session.refresh()
            yield session
        finally:
            _keep(session)


def _take(path: Path) -> Session | None:
    """The idle session for a path, unless another session has taken the folder's place."""
    session = _idle.pop(path, None)
    if session and session.settings.seed != folder.read_settings(path).seed:
        session.close()
        return None
    return session


def _keep(session: Session) -> None:
    if _idle.setdefault(session.path, session) is not session:
        session.close()
    if len(_idle) > _MOST:
        _idle.pop(next(iter(_idle))).close()


def _close_all() -> None:
    with no_fork:
        while _idle:
            _idle.popitem()[1].close()


def _before_fork() -> None:
    """Closes every connection, since SQLite's do not survive a fork, and lets none open until it is over."""
    no_fork.acquire()
    _close_all()


def _in_child() -> None:
    _locks.clear()  # The threads that held them are gone.
    no_fork.release()


os.register_at_fork(before=_before_fork, after_in_parent=no_fork.release, after_in_child=_in_child)
atexit.register(_close_all)
