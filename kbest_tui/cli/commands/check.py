"""The `check` command."""

from functools import partial
from pathlib import Path

import click

from kbest_tui.cli.declare_options import check_options
from kbest_tui.cli.git_options import repo_option
from kbest_tui.cli.options import folder_argument, open_session
from kbest_tui.cli.output import say, shell_path
from kbest_tui.session.declare import SettingsUpdate, made_stale, without


@click.command("check")
@folder_argument
@check_options
@repo_option
@click.option("--drop", multiple=True, metavar="NAME", help="Remove this oracle from the session.")
@click.option("--again", is_flag=True, help="Run commands and functions afresh, whatever verdicts they have.")
@click.option("--cluster", metavar="ADDRESS", help="Run the checks on the workers of this Dask scheduler.")
def command(
    folder: Path,
    declared: SettingsUpdate,
    repo: Path | None,
    drop: tuple[str, ...],
    again: bool,
    cluster: str | None,
) -> None:
    """Run the session's oracles where a verdict is missing, then the rule.

    They run with your rights, so read the session.toml of a session that someone sent you. Run it again to
    resume.
    """
    from kbest_tui.cli.checking import check_declared
    from kbest_tui.review.summary import summary

    session = open_session(folder)
    session.configure(partial(without, drop))
    if again:
        session.configure(made_stale)
    check_declared(session, declared, repo, stored_too=True, earlier_races=True, cluster=cluster)
    say(f"{shell_path(session.path)} has {summary(session)}")
