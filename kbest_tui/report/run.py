"""Reports on a session. Whatever names an author is in the log before anyone can read it."""

from collections.abc import Callable

from kbest_tui.model.events import Reveal
from kbest_tui.report.gather import Report, Request, gather
from kbest_tui.session.store import Session


def report(session: Session, request: Request, who: str, progress: Callable[[int, int], None]) -> Report:
    gathered = gather(session, request, progress)
    if request.authors:
        reveal(session, who)
    return gathered


def reveal(session: Session, who: str, set_id: str = "") -> None:
    session.record(Reveal(who=who, by="person", set=set_id))
