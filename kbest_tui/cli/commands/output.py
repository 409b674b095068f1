"""The `output` command."""

from pathlib import Path

import click

from kbest_tui.cli.options import folder_argument, open_session, optional_set_argument, reviewer_option
from kbest_tui.cli.output import emit, say


@click.command("output")
@folder_argument
@optional_set_argument
@reviewer_option
def command(folder: Path, set_id: str | None, who: str) -> None:
    """Print what the agents of a run printed.

    Once the set is decided, this names each agent, gives its time and logs the reveal. Until then it shows
    only the tries that left nothing, unnamed.
    """
    from kbest_tui.agents.output import agent_outputs
    from kbest_tui.agents.target import chosen_snapshot

    session = open_session(folder)
    outputs, held_back = agent_outputs(session, chosen_snapshot(session, set_id), who)
    for heading, output in outputs:
        emit(f"== {heading} ==\n{output.rstrip() or '(no output)'}\n")
    if held_back:
        say("The output of the tries that left work is held back until the set is decided.")
