"""Reads facts about the user's repository."""

from pathlib import Path

from msgspec.structs import replace

from kbest_tui.git.command import GitError, ask, git
from kbest_tui.model.candidates import Base
from kbest_tui.model.errors import KbestError


def top(folder: Path) -> Path:
    """The top folder of the worktree that `folder` is in."""
    try:
        return Path(git(folder, "rev-parse", "--show-toplevel").removesuffix("\n"))
    except GitError as error:
        why = str(error).partition(" (or any")[0]
        raise KbestError(f"{folder.absolute()}: {why}. Name the repository with --repo DIR.") from error


def commit_of(repo: Path | str, ref: str) -> str:
    """The commit that `ref` names. Empty if there is no such commit, or no repository."""
    return ask(repo, "rev-parse", "--verify", "--quiet", "--end-of-options", f"{ref}^{{commit}}")


def base_at(folder: Path, ref: str = "") -> Base:
    """The base at `ref`, or else at HEAD. Its work starts in `folder` if the commit has that folder."""
    repo = top(folder)
    if commit := commit_of(repo, ref or "HEAD"):
        inner = ask(folder, "rev-parse", "--show-prefix").rstrip("/")
        tracked = inner and ask(repo, "cat-file", "-t", f"{commit}:{inner}") == "tree"
        return Base(str(repo), commit, folder=inner if tracked else "")
    raise KbestError(
        f"{repo} has no branch, tag or commit {ref!r}."
        if ref
        else f"{repo} has no commit yet. Make one first."
    )


def located(base: Base, named: Path | None, *guesses: Path) -> Base:
    """The base in the repository named, or else in the first of `guesses` that has the commit."""
    for place in [named] if named else guesses:
        if commit_of(place, base.commit):
            return replace(base, repo=str(top(place)))
    raise KbestError(
        f"the patches are for commit {base.commit[:12]}, which {named or base.repo} does not have."
        " Name their repository with --repo DIR."
    )


def mentions(base: Base, word: str) -> bool:
    """Whether any file of the base's commit has the word, in any letter case."""
    return bool(ask(base.repo, "grep", "-liF", "-e", word, base.commit, "--"))


def fork_point(repo: Path | str, *commits: str) -> str:
    """The latest commit in the history of them all, if there is one."""
    return ask(repo, "merge-base", "--octopus", *commits)


def uncommitted(repo: Path | str, *paths: str) -> list[str]:
    """The paths that `git status` lists. An untracked folder stands for all that is in it."""
    status = ("status", "--porcelain", "-z", "--no-renames", "--untracked-files=normal")
    listed = git(repo, "--literal-pathspecs", *status, "--", *paths)
    return [entry[3:] for entry in listed.split("\0")[:-1]]


def describe(base: Base) -> str:
    """The base's short commit id and subject."""
    return ask(base.repo, "log", "-1", "--no-show-signature", "--format=%h (%s)", base.commit)
