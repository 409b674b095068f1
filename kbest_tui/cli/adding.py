"""What `add`, `review` and `demo` do with their inputs."""

import os
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

import click
from msgspec.structs import replace

from kbest_tui.cli.checking import check_declared, declare
from kbest_tui.cli.git_options import GitOptions
from kbest_tui.cli.options import open_session
from kbest_tui.cli.output import Progress, progress, say
from kbest_tui.git.repository import base_at, commit_of, describe
from kbest_tui.intake.options import Options
from kbest_tui.intake.reader import Intake, session_name
from kbest_tui.model.candidates import IncomingSet
from kbest_tui.model.encoding import digest
from kbest_tui.model.settings import Oracle
from kbest_tui.session.add import HOME, add
from kbest_tui.session.declare import SettingsUpdate
from kbest_tui.session.folder import is_session, read_settings
from kbest_tui.session.store import Added, Session
from kbest_tui.text.cells import counted

_NO_GIT = GitOptions()


class _Input(NamedTuple):
    incoming_sets: Iterable[IncomingSet]
    name: str
    """For a session that the user has not named."""
    account: Callable[[bool], list[str]]
    """What was read, once it has been. Only the full account names authors."""
    markers: Sequence[str] = ()


def import_inputs(
    inputs: Sequence[str],
    folder: Path | None,
    intake: Options,
    declared: SettingsUpdate,
    git: GitOptions = _NO_GIT,
    *,
    skip_known: bool = False,
) -> Session:
    with progress("Reading") as update:
        given = _open(inputs, intake, declared, git, update)
        declared = replace(declared, markers=(*declared.markers, *given.markers))
        session, added = add_and_open(folder or HOME / given.name, given.incoming_sets, declared, skip_known)
    say("\n".join([*given.account(False), _what_changed(added)]))
    check_declared(session, declared)
    return session


def stored_oracles(folder: Path) -> tuple[Oracle, ...]:
    return read_settings(folder).oracle if is_session(folder) else ()


def add_and_open(
    folder: Path, incoming_sets: Iterable[IncomingSet], declared: SettingsUpdate, skip_known: bool = False
) -> tuple[Session, Added]:
    before = stored_oracles(folder)
    session, added = add(folder, incoming_sets, declared, skip_known=skip_known)
    with session:
        declare(session, declared, before)
    return open_session(folder), added


def dry_run_import(inputs: Sequence[str], intake: Options, declared: SettingsUpdate, git: GitOptions) -> None:
    with progress("Reading") as update:
        given = _open(inputs, intake, declared, git, update)
        for _ in given.incoming_sets:
            pass
    say("\n".join([*given.account(True), "Nothing was added."]))


def _open(
    inputs: Sequence[str], intake: Options, declared: SettingsUpdate, git: GitOptions, update: Progress
) -> _Input:
    if git.git:
        return _compared(inputs, intake, git)
    if git.exclude:
        raise click.UsageError("--exclude goes with --git. A patch file is taken as it is.")
    if not os.path.lexists(inputs[0]) and inputs[0] != "-" and commit_of(git.repo or ".", inputs[0]):
        raise click.UsageError(f"{inputs[0]} is not a file. To compare branches and commits, add --git.")
    files = Intake(inputs, replace(intake, trust=declared.trusted), update)
    if git == _NO_GIT and not _wants_checkout(inputs, declared):
        return _Input(files, session_name(inputs), files.account)
    from kbest_tui.agents.from_git import based_on

    base = replace(base_at(git.repo or Path(), git.base), carry=git.carry)
    return _Input(
        based_on(base, files),
        f"{session_name(inputs)}-{digest(base)[:4]}",
        lambda full: [*files.account(full), f"The base is {describe(base)}."],
    )


def _wants_checkout(inputs: Sequence[str], declared: SettingsUpdate) -> bool:
    """Patch files in a repository, with a command that does not take them as files, need no --repo."""
    lines = [oracle.target for oracle in declared.oracles if oracle.kind == "command"]
    as_files = any("{}" in line or "KBEST_CANDIDATE" in line for line in lines)
    patches = all(name.lower().endswith((".patch", ".diff")) for name in inputs)
    return bool(patches and lines and not as_files and commit_of(".", "HEAD"))


def _compared(names: Sequence[str], intake: Options, git: GitOptions) -> _Input:
    from kbest_tui.agents.from_git import agent_names_to_mask, compare

    found = compare(names, git.repo, git.base, git.exclude, git.carry, intake)
    assert found.base
    account = [f"Read {counted(len(found.candidates), 'candidate')}. The base is {describe(found.base)}."]
    if empty := sum(not candidate.patch for candidate in found.candidates):
        account.append(f"Warning: no change from the base in {counted(empty, 'candidate')}.")
    return _Input([IncomingSet(found)], found.id, lambda _: account, agent_names_to_mask(names, found))


def _what_changed(added: Added) -> str:
    parts = [
        added.new and f"Added {counted(added.new, 'set')}.",
        added.grown and f"New candidates reopened {counted(added.grown, 'set')}.",
        added.unchanged and f"Left {counted(added.unchanged, 'known set')} alone.",
    ]
    return " ".join(part for part in parts if part)
