from pathlib import Path

import click

from kbest_tui.cli.declare_options import check_options
from kbest_tui.cli.git_options import GitOptions, git_options
from kbest_tui.cli.intake_options import intake_options
from kbest_tui.cli.options import session_option
from kbest_tui.cli.output import say, shell_path
from kbest_tui.intake.options import Options
from kbest_tui.session.declare import SettingsUpdate


@click.command("add")
@click.argument("inputs", metavar="INPUT...", nargs=-1, required=True, type=click.Path(allow_dash=True))
@session_option
@intake_options
@git_options
@check_options
@click.option("--skip-known", is_flag=True, help="Leave sets that the session already has alone.")
@click.option("--dry-run", is_flag=True, help="Say what the input holds, and stop.")
def command(
    inputs: tuple[str, ...],
    folder: Path | None,
    intake: Options,
    git: GitOptions,
    declared: SettingsUpdate,
    skip_known: bool,
    dry_run: bool,
) -> None:
    """Add sets to a session and let checks settle what they can.

    INPUT is a file of sets, - for stdin, or plain files or a folder that make one set. With --git,
    it is the branches, commits and worktrees to compare.
    """
    from kbest_tui.cli.adding import dry_run_import, import_inputs
    from kbest_tui.review.summary import summary

    if dry_run:
        dry_run_import(inputs, intake, declared, git)
        return
    session = import_inputs(inputs, folder, intake, declared, git, skip_known=skip_known)
    say(f"{shell_path(session.path)} has {summary(session)}")
