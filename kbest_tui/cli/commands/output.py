from pathlib import Path

import click

from kbest_tui.cli.options import folder_argument, open_session, optional_set_argument, reviewer_option
from kbest_tui.cli.output import emit, say
from kbest_tui.model.errors import KbestError


@click.command("output")
@folder_argument
@optional_set_argument
@reviewer_option
def command(folder: Path, set_id: str | None, who: str) -> None:
    """Print what the agents of a run printed.

    Once the set is decided, this names each agent and logs the reveal. Until then it shows only the tries
    that left nothing, unnamed.
    """
    from kbest_tui.agents.apply import chosen_snapshot
    from kbest_tui.agents.attempt import fault_of
    from kbest_tui.report.run import reveal
    from kbest_tui.review.decide import view_of
    from kbest_tui.rules.answers import is_empty

    session = open_session(folder)
    snapshot = chosen_snapshot(session, set_id)
    tries = {candidate.key: candidate for candidate in snapshot.set.candidates if "try" in candidate.meta}
    if not tries:
        raise KbestError(f"set {snapshot.set.id!r} did not come from `kbest run`.")
    decided = snapshot.standing.is_settled
    if decided:
        reveal(session, who, snapshot.set.id)
    for pane in view_of(snapshot, who).panes:
        for candidate in (tries[key] for key in pane.keys if key in tries):
            if decided or is_empty(candidate):
                won = "the winner" * (candidate.key == snapshot.standing.winner)
                facts = [f"Candidate {pane.label}", candidate.author * decided, won, fault_of(candidate)]
                emit(f"== {', '.join(filter(None, facts))} ==")
                emit(f"{candidate.meta.get('output', '').rstrip() or '(no output)'}\n")
    if not (decided or all(map(is_empty, tries.values()))):
        say("The output of the tries that left work is held back until the set is decided.")
