from pathlib import Path

import click

from kbest_tui.cli.answer_option import answer_option
from kbest_tui.cli.options import complete_set, folder_argument, open_session, reviewer_option
from kbest_tui.cli.output import say
from kbest_tui.model.questions import Response


@click.command("decide")
@folder_argument
@click.argument("set_id", metavar="SET", shell_complete=complete_set)
@click.option("--pick", "label", metavar="LABEL", help="This candidate wins.")
@click.option("--defer", is_flag=True, help="Leave it for `kbest resolve`.")
@click.option("--equal", is_flag=True, help="Defer as equally good.")
@click.option("--none", is_flag=True, help="No candidate is right.")
@click.option("--why", default="", metavar="TEXT", help="The rationale.  [default: drafted from the answers]")
@click.option("--view", "token", default="", metavar="TOKEN", help="The token that `kbest show` printed.")
@click.option("--resolve", is_flag=True, help="Settle the set over other reviewers' decisions.")
@answer_option
@reviewer_option
def command(
    folder: Path,
    set_id: str,
    label: str | None,
    defer: bool,
    equal: bool,
    none: bool,
    why: str,
    token: str,
    resolve: bool,
    responses: list[Response],
    who: str,
) -> None:
    """Decide one set with no screen, by the labels that `show` gave."""
    from kbest_tui.review.decide import Choice, decide_by_label

    if (label is not None) + (defer or equal) + none != 1:
        raise click.UsageError("Give one of --pick, --defer, --equal and --none.")
    choice = Choice("none" if none else "defer" if label is None else "pick", label or "", equal, why)
    session = open_session(folder)
    decision = decide_by_label(
        session, set_id, who, choice, token, "resolve" if resolve else "review", responses
    )
    override = " The winner had failed a check; the log marks the override." if decision.override else ""
    say(f"Recorded. Set {set_id} is {session.snapshot(set_id).standing.state}.{override}")
