import textwrap
from pathlib import Path

import click

from kbest_tui.cli.options import folder_argument, open_session, optional_set_argument, reviewer_option
from kbest_tui.cli.output import emit
from kbest_tui.model.standing import STATES


@click.command("show")
@folder_argument
@optional_set_argument
@click.option("--state", "states", multiple=True, type=click.Choice(STATES), help="Only sets in this state.")
@click.option("--resolve", is_flag=True, help="Add everyone's notes, as a resolver sees them.")
@reviewer_option
def command(folder: Path, set_id: str | None, states: tuple[str, ...], resolve: bool, who: str) -> None:
    """Print the blind view of one set, or of all, as plain text."""
    from kbest_tui.layout.grid import grid_lines, plain_text
    from kbest_tui.layout.transcript import transcript
    from kbest_tui.review.decide import view_of
    from kbest_tui.review.item import review_item
    from kbest_tui.text.cells import one_line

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
        emit("\n".join([*transcript(item.view, item.status), "", *tests, *notes, *[""] * bool(notes)]))
