from pathlib import Path

import click

from kbest_tui.cli.options import folder_argument, open_session, reviewer_option
from kbest_tui.cli.output import progress
from kbest_tui.cli.queue_options import arrangement_options
from kbest_tui.review.arrangement import Arrangement


@click.command("resolve")
@folder_argument
@reviewer_option
@arrangement_options
@click.option("--watch", is_flag=True, help="Open even if nothing is waiting, and wait for sets.")
def command(folder: Path, who: str, arrangement: Arrangement, watch: bool) -> None:
    """Settle deferred and disputed sets, with the notes so far."""
    from kbest_tui.cli.reviewing import run_review
    from kbest_tui.review.queues import resolve_queue

    session = open_session(folder)
    run_review(session, who, resolve_queue(session, who, arrangement, progress), watch=watch)
