from pathlib import Path

import click

from kbest_tui.cli.options import folder_argument, open_session, reviewer_option

_SIZE = 59
"""The fewest clean checks that show under 5% wrong, at 95% confidence."""


@click.command("audit")
@folder_argument
@reviewer_option
@click.option(
    "-n", "--size", default=_SIZE, show_default=True, type=click.IntRange(1), help="How many picks."
)
def command(folder: Path, who: str, size: int) -> None:
    """Review a random sample of the rule's picks, with the verdicts hidden.

    `kbest report` then says how often the rule is wrong, with no answer key.
    """
    from kbest_tui.cli.reviewing import run_review
    from kbest_tui.review.queues import audit_queue

    session = open_session(folder)
    run_review(session, who, audit_queue(session, who, size))
