from pathlib import Path

import click

from kbest_tui.cli.options import folder_argument, open_session, reviewer_option, shard_option


@click.command("resolve")
@folder_argument
@reviewer_option
@shard_option
@click.option("--watch", is_flag=True, help="Open even if nothing is waiting, and wait for sets.")
def command(folder: Path, who: str, shard: tuple[int, int], watch: bool) -> None:
    """Settle deferred and disputed sets, with the notes so far."""
    from kbest_tui.cli.reviewing import run_review
    from kbest_tui.review.queues import resolve_queue

    session = open_session(folder)
    run_review(session, who, resolve_queue(session, who, shard), watch=watch)
