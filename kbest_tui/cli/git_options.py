"""The flags that say which repository, and which commit of it, patches are for."""

from pathlib import Path

import click

from kbest_tui.cli.options import gathered
from kbest_tui.git.options import GitOptions

__all__ = ["GitOptions", "base_option", "carry_option", "exclude_option", "git_options", "repo_option"]

repo_option = click.option(
    "--repo",
    metavar="DIR",
    type=click.Path(path_type=Path, exists=True, file_okay=False),
    help="The git repository that the patches are for.",
)
base_option = click.option(
    "--base", default="", metavar="REF", help="The commit that the patches apply to.  [default: HEAD]"
)
exclude_option = click.option(
    "--exclude", multiple=True, metavar="GLOB", help="Leave these files out of every candidate's changes."
)
carry_option = click.option(
    "--carry", multiple=True, metavar="GLOB", help="Copy these ignored files into every checkout."
)

git_options = gathered(
    "git",
    GitOptions,
    click.option("--git", is_flag=True, help="Each INPUT is a branch, a commit or a worktree."),
    repo_option,
    base_option,
    exclude_option,
    carry_option,
)
