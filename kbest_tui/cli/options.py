"""Arguments and flags that several commands share."""

import functools
import re
from collections.abc import Callable
from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from kbest_tui.cli.output import progress, say
from kbest_tui.model.errors import KbestError, Misuse
from kbest_tui.review.reviewer import reviewer_name

if TYPE_CHECKING:
    from kbest_tui.session.store import Session

Command = Callable[..., Any]

_COMPLETIONS = 200

folder_argument = click.argument("folder", metavar="DIR", type=click.Path(path_type=Path))


def complete_set(context: click.Context, _argument: click.Parameter, typed: str) -> list[str]:
    from kbest_tui.session.store import Session

    with (
        suppress(KbestError, OSError),
        Session(context.params.get("folder") or Path(), read_only=True) as session,
    ):
        ids = (summary.id for summary in session.sets.containing(typed))
        return list(
            islice((name for name in ids if name.startswith(typed) and name.isprintable()), _COMPLETIONS)
        )
    return []


optional_set_argument = click.argument("set_id", metavar="[SET]", required=False, shell_complete=complete_set)

session_option = click.option(
    "-s",
    "--session",
    "folder",
    metavar="DIR",
    type=click.Path(path_type=Path, file_okay=False),
    help="The session folder.  [default: .kbest/<the input's name>]",
)


def _reviewer(_context: click.Context, _option: click.Parameter, name: str | None) -> str:
    try:
        return reviewer_name(name)
    except Misuse as error:
        raise click.BadParameter(str(error)) from None


reviewer_option = click.option(
    "--reviewer",
    "who",
    metavar="NAME",
    envvar="KBEST_REVIEWER",
    callback=_reviewer,
    help="Who is deciding.  [default: your login name]",
)


def _shard(_context: click.Context, _option: click.Parameter, value: str) -> tuple[int, int]:
    found = re.fullmatch(r"(\d{1,6})/(\d{1,6})", value.strip())
    if not found or not 1 <= int(found[1]) <= int(found[2]):
        raise click.BadParameter("write your part and the number of parts, as in 1/2.")
    return int(found[1]), int(found[2])


shard_option = click.option(
    "--shard", default="1/1", metavar="I/N", callback=_shard, help="Take one part of the queue."
)


def gathered(
    name: str, build: Callable[..., Any], *flags: Callable[[Command], Command]
) -> Callable[[Command], Command]:
    """Adds `flags` to a command, which gets what `build` makes of their values as one argument, `name`."""

    def decorate(command: Command) -> Command:
        @functools.wraps(command)
        def gather(*args: Any, **kwargs: Any) -> Any:
            made = build(**{parameter: kwargs.pop(parameter) for parameter in parameters})
            return command(*args, **{name: made}, **kwargs)

        probe = click.Command(None)
        decorated: Command = gather
        for flag in reversed(flags):
            flag(probe)
            decorated = flag(decorated)
        parameters = [parameter.name for parameter in probe.params if parameter.name]
        return decorated

    return decorate


def open_session(folder: Path, *, read_only: bool = False) -> "Session":
    """Opens a session until the command ends, and warns of any damage in it."""
    from kbest_tui.session.store import Session

    with progress("Indexing") as update:
        session = Session(folder, read_only=read_only, progress=update)
    click.get_current_context().with_resource(session)
    if damage := session.damage:
        say(f"Warning: {damage[0][0]}: {damage[0][1]}, and is left out. `kbest verify` lists all damage.")
    return session
