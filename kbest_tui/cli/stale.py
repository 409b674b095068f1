"""Warns of picks that rest on the verdicts of a check that has since been edited."""

from kbest_tui.check.survey import stale_picks
from kbest_tui.cli.output import say, shell_path
from kbest_tui.session.store import Session
from kbest_tui.text.cells import counted


def warn_of_stale_picks(session: Session) -> None:
    for oracle, picks in stale_picks(session):
        say(
            f"Warning: a file that the oracle {oracle.name} uses has changed, so its verdicts are stale, and"
            f" so may be {counted(picks, 'pick')}. `kbest check {shell_path(session.path)}` runs it again."
        )
