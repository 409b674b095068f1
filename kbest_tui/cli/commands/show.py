import sys
from functools import partial
from pathlib import Path

import click

from kbest_tui.cli.answer_option import answer_option
from kbest_tui.cli.options import folder_argument, open_session, optional_set_argument, reviewer_option
from kbest_tui.cli.output import emit, progress
from kbest_tui.model.questions import Response
from kbest_tui.model.standing import STATES


@click.command("show")
@folder_argument
@optional_set_argument
@click.option("--state", "states", multiple=True, type=click.Choice(STATES), help="Only sets in this state.")
@click.option("--resolve", is_flag=True, help="Add everyone's notes, as a resolver sees them.")
@answer_option
@reviewer_option
def command(
    folder: Path,
    set_id: str | None,
    states: tuple[str, ...],
    resolve: bool,
    responses: list[Response],
    who: str,
) -> None:
    """Print the blind view of one set, or of all, as plain text, with its next question."""
    from kbest_tui.review.printing import printed_sets

    if responses and set_id is None:
        raise click.UsageError("--answer goes with one set. Name it.")
    session = open_session(folder)
    page = partial(printed_sets, who, "resolve" if resolve else "review", responses)
    set_ids, done = session.sets.in_states(states).ids() if set_id is None else [set_id], 0
    with progress("Printing") as update:
        for texts in session.map_pages(page, set_ids):
            emit("\n".join(texts))
            done += len(texts)
            if not sys.stdout.isatty():  # On a terminal, the sets themselves show progress.
                update(done, len(set_ids))
