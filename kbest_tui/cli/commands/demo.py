from pathlib import Path

import click

from kbest_tui.cli.options import reviewer_option, session_option


@click.command("demo")
@session_option
@reviewer_option
def command(folder: Path | None, who: str) -> None:
    """Review the bundled, model-written sets. Needs nothing."""
    from kbest_tui import demo
    from kbest_tui.cli.reviewing import run_review
    from kbest_tui.demo.session import open_demo
    from kbest_tui.review.queues import review_queue

    session = click.get_current_context().with_resource(open_demo(folder))
    queue = review_queue(session, who)
    first = queue.stages[0].first()
    run_review(session, who, queue, welcome=demo.WELCOME if first and first.number == 1 else "")
