"""Finds the set that a command is about, and the repository that its patches are for."""

from pathlib import Path

from kbest_tui.git.repository import base_at
from kbest_tui.model.candidates import Base
from kbest_tui.model.errors import KbestError
from kbest_tui.session.repository import find_base
from kbest_tui.session.snapshot import SetSnapshot
from kbest_tui.session.store import Session

_NAMED = 5


def chosen_snapshot(session: Session, set_id: str | None) -> SetSnapshot:
    """The set with that id. It may go unnamed where it is the only one."""
    if set_id is not None:
        return session.snapshot(set_id)
    names = [summary.id for summary in session.sets.page(_NAMED + 1)]
    if len(names) == 1:
        return session.snapshot(names[0])
    if not names:
        raise KbestError(f"{session.path.name} has no sets.")
    if len(names) > _NAMED:
        names[_NAMED] = "..."
    raise KbestError(f"{session.path.name} has several sets. Name one: {', '.join(names)}")


def base_here(session: Session, snapshot: SetSnapshot, folder: Path | None, *, hooks: bool = False) -> Base:
    """The set's base in the repository named, else in the one we are in, else in the one on record.

    `hooks` says that the repository's hooks are going to run.
    """
    if not (base := snapshot.set.base):
        return base_at(folder or Path())
    return find_base(session, base, folder, here_first=True, hooks=hooks)
