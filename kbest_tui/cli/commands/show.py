import textwrap
from pathlib import Path

import click

from kbest_tui.cli.answer_option import answer_option
from kbest_tui.cli.options import folder_argument, open_session, optional_set_argument, reviewer_option
from kbest_tui.cli.output import emit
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
    from kbest_tui.layout.grid import grid_lines, plain_text
    from kbest_tui.layout.transcript import question_transcript, transcript
    from kbest_tui.review.asking import state_after
    from kbest_tui.review.decide import view_of
    from kbest_tui.review.item import review_item
    from kbest_tui.text.cells import one_line

    if responses and set_id is None:
        raise click.UsageError("--answer goes with one set. Name it.")
    session = open_session(folder)
    snapshots = (
        session.snapshots(session.sets.in_states(states)) if set_id is None else [session.snapshot(set_id)]
    )
    for snapshot in snapshots:
        item = review_item(snapshot, view_of(snapshot, who), who, "resolve" if resolve else "review")
        notes = [f"Note: {one_line(str(note))}" for note in item.notes]
        tests = (
            ["Tests", textwrap.indent(plain_text(grid_lines(item.tests)), "    "), ""] if item.tests else []
        )
        state = state_after(snapshot, item.view, who, responses)
        only = (state.standing or (state.nearest,)) if state.answers else ()
        panes = transcript(item.view, item.status, only=only)
        emit("\n".join([*panes, "", *tests, *question_transcript(state), *notes, *([""] if notes else [])]))
