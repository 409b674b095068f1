"""Reports on sessions. Whatever names an author is in the log before anyone can read it."""

from collections.abc import Sequence

from kbest_tui.model.progress import Progress
from kbest_tui.report.gather import Report, Request, gather
from kbest_tui.report.reveal import reveal
from kbest_tui.session.store import Session


def report(sessions: Sequence[Session], request: Request, who: str, progress: Progress) -> Report:
    """Measure these sessions as one, and log a reveal in each if the authors are ranked."""
    gathered = gather(sessions, request, progress)
    if request.voters:
        for session in sessions:
            reveal(session, who)
    return gathered
