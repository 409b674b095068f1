"""Tells how one set ended, and what to type next."""

import shlex

from kbest_tui.cli.output import shell_path
from kbest_tui.session.snapshot import SetSnapshot
from kbest_tui.session.store import Session
from kbest_tui.text.cells import one_line
from kbest_tui.text.patch import parse

_FILES = 20


def address(session: Session, snapshot: SetSnapshot) -> str:
    """The DIR and SET that name it in a command."""
    folder = shell_path(session.path)
    return folder if session.sets.count() == 1 else f"{folder} {shlex.quote(snapshot.set.id)}"


def no_winner(session: Session, snapshot: SetSnapshot) -> str:
    standing, folder = snapshot.standing, shell_path(session.path)
    if standing.state == "none":
        return "There is no winner: a reviewer found no candidate right."
    if standing.state == "disputed":
        return f"No winner yet: reviewers disagree. Settle it with `kbest resolve {folder}`."
    if standing.decision and standing.by == "person":
        if standing.reason == "equal":
            decide = f"kbest decide {folder} {shlex.quote(snapshot.set.id)} --resolve --pick LABEL --why TEXT"
            return f"No winner: a reviewer found the candidates equally good. Pick one with `{decide}`."
        return f"No winner yet: a reviewer deferred it. Settle it with `kbest resolve {folder}`."
    if snapshot.missing:
        return f"No winner yet: some checks have not run. Run them with `kbest check {folder}`."
    why = standing.decision.rationale if standing.by == "rule" and standing.decision else "nobody has decided"
    return f"No winner yet: {why}. Choose with `kbest review {folder}`."


def changes_in(patch: str) -> str:
    changes = parse(patch) or ()
    lines = [
        f"  {change.status:8}  {one_line(change.path)}"
        + (f"  +{change.added} -{change.removed}" if change.hunks else "")
        for change in changes[:_FILES]
    ]
    if len(changes) > _FILES:
        lines.append(f"  and {len(changes) - _FILES:,} more")
    return "\n".join(lines)
