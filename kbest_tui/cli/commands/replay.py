from pathlib import Path

import click

from kbest_tui.cli.options import folder_argument, open_session, optional_set_argument
from kbest_tui.cli.output import emit, say


@click.command("replay")
@folder_argument
@optional_set_argument
@click.option("--text", is_flag=True, help="Print a transcript, as it does where there is no terminal.")
@click.option("--by", default=None, type=click.Choice(["person", "judge", "rule"]), help="Only their events.")
def command(folder: Path, set_id: str | None, text: bool, by: str | None) -> None:
    """Step or play through the decisions, each as it was seen."""
    from kbest_tui.layout.transcript import answers_transcript, transcript
    from kbest_tui.review.history import History
    from kbest_tui.text.cells import one_line
    from kbest_tui.ui.launch import has_terminal, replay

    session = open_session(folder, read_only=True)
    history = History(session, by or "", set_id=set_id and session.set(set_id).id)
    if not history:
        say("There is nothing to replay yet.")
    elif has_terminal() and not text:
        replay(history)
    else:
        for number, (event, words, view, _, answers) in enumerate(history, 1):
            emit(f"=== Event {number} of {len(history)}   {event.at:%Y-%m-%d %H:%M:%S} UTC")
            if view and event.kind != "undo":
                emit("\n".join([*transcript(view), "", *answers_transcript(answers)]))
            subject = f"{event.set}: " if event.set else ""
            lead = one_line(f"{subject}{event.who} {words}")
            emit(f"{lead}: {one_line(event.rationale)}\n" if event.rationale else f"{lead}\n")
