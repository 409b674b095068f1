"""The `checkout` command."""

import sys
from pathlib import Path

import click

from kbest_tui.cli.git_options import repo_option
from kbest_tui.cli.options import folder_argument, open_session, reviewer_option
from kbest_tui.cli.output import emit, say


@click.command("checkout")
@folder_argument
@click.argument("names", metavar="[SET] LABEL", nargs=-1, required=True)
@click.option("--run", "line", metavar="CMD", help="Run this there, such as a shell, then delete it.")
@repo_option
@reviewer_option
def command(folder: Path, names: tuple[str, ...], line: str | None, repo: Path | None, who: str) -> None:
    """Print the path of a scratch checkout with one candidate applied.

    LABEL is the letter that the review screen and `kbest show` give you.
    """
    from kbest_tui.agents.checkout import patch_by_label, run_and_delete, scratch_checkout
    from kbest_tui.agents.target import base_here, chosen_snapshot

    if len(names) > 2:
        raise click.UsageError("Name one candidate.")
    session = open_session(folder)
    snapshot = chosen_snapshot(session, names[0] if len(names) == 2 else None)
    patch, is_masked = patch_by_label(snapshot, who, names[-1])
    place = scratch_checkout(base_here(session, snapshot, repo), patch)
    if is_masked:
        say("Names that would give its author away are masked there, as on the screen.")
    if line:
        sys.exit(run_and_delete(place, line))
    emit(str(place.tree))
    say("`git diff` there shows the patch. Delete the folder when you are done.")
