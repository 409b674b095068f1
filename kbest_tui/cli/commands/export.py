import sys
from pathlib import Path
from typing import TYPE_CHECKING

import click

from kbest_tui.cli.exits import Exit
from kbest_tui.cli.options import folder_argument, open_session, reviewer_option
from kbest_tui.cli.output import progress, say
from kbest_tui.cli.stale import warn_of_stale_picks
from kbest_tui.model.standing import STATES
from kbest_tui.model.voters import VOTERS
from kbest_tui.text.cells import counted, visible

if TYPE_CHECKING:
    from kbest_tui.report.export_sets import Scope
    from kbest_tui.session.store import Session

_FORMS = ("outcomes", "winners", "dpo", "votes", "csv", "markdown", "content")


@click.command("export")
@folder_argument
@click.argument("sets", metavar="[SET...]", nargs=-1)
@click.option("--as", "form", type=click.Choice(_FORMS), default="outcomes", help="[default: outcomes]")
@click.option("--state", "states", multiple=True, type=click.Choice(STATES), help="Only sets in this state.")
@click.option(
    "--by",
    multiple=True,
    type=click.Choice(VOTERS),
    help="Only what these decided.  [default: person for dpo and votes, otherwise all]",
)
@click.option("--authors", is_flag=True, help="Name the authors in Markdown. The log records the reveal.")
@reviewer_option
def command(
    folder: Path,
    sets: tuple[str, ...],
    form: str,
    states: tuple[str, ...],
    by: tuple[str, ...],
    authors: bool,
    who: str,
) -> None:
    """Print outcomes, winners, preference pairs, a spreadsheet or a write-up.

    \b
    outcomes  JSON Lines: where each set stands, and its winner
    winners   JSON Lines: the winners, as SWE-bench or HumanEval reads them if they came so
    dpo       JSON Lines: set, prompt, chosen and rejected, for TRL
    votes     JSON Lines: a vote between two authors, as Arena writes it; logged as a reveal
    csv       the outcomes, safe to open in a spreadsheet
    markdown  what was compared and why the winner won, for a pull request
    content   one set's winner, byte for byte; exits 3 if there is none
    """
    from kbest_tui.report.export_sets import Scope

    if authors and form != "markdown":
        raise click.UsageError("--authors goes with --as markdown. `kbest report --authors` says who won.")
    if form != "votes" and not set(by) <= {"person", "judge", "rule"}:
        raise click.UsageError("--by agree and --by unseen go with --as votes. Here they are --by rule.")
    if not by and form in ("dpo", "votes"):
        by = ("person",)
    session, scope = open_session(folder), Scope(sets, states, by)
    warn_of_stale_picks(session)
    if form == "content":
        _write_winner(session, scope)
    else:
        _write_all(session, scope, form, who, authors)


def _write_winner(session: "Session", scope: "Scope") -> None:
    from kbest_tui.report.export import text_of, winner_of
    from kbest_tui.report.export_sets import only_set

    snapshot = only_set(session, scope)
    winner, standing = winner_of(snapshot), snapshot.standing
    if winner is None or not scope.admits(standing.state, standing.by):
        by = f" (by {standing.by})" if standing.by else ""
        say(f"kbest: set {snapshot.set.id!r} has no winner to export: its state is {standing.state}{by}.")
        sys.exit(Exit.NO_WINNER)
    _write(text_of(winner), terminal=sys.stdout.isatty())


def _write_all(session: "Session", scope: "Scope", form: str, who: str, authors: bool) -> None:
    from kbest_tui.report.export_sets import exported

    terminal, total = sys.stdout.isatty(), len(scope.sets) or session.sets.count()
    done = winners = unprompted = 0
    with progress("Exporting") as update:
        for page in exported(session, scope, form, who, authors=authors):
            _write(page.text, terminal=terminal)
            done += page.sets
            winners += page.winners
            unprompted += page.unprompted
            if not terminal:
                update(done, total)
    if form == "winners" and winners < done:
        say(f"{counted(done - winners, 'set')} of {done:,} had no winner.")
    elif form == "dpo" and unprompted:
        say(f"{counted(unprompted, 'set')} gave no pair, for want of a brief to be the prompt.")
    elif form == "dpo" and not winners:
        say(
            "No pairs. They come from sets that a person has settled, unless you add --by rule or --by judge."
            " A vote on only some of a set's candidates settles nothing."
        )
    elif form == "votes":
        say("The log records that you have seen the authors.")


def _write(text: str, *, terminal: bool) -> None:
    if terminal:
        sys.stdout.write(visible(text.removeprefix("\ufeff")))
        return
    try:
        data = text.encode(errors="surrogateescape")  # A patch's bytes need not be UTF-8.
    except UnicodeEncodeError:
        data = text.encode(errors="surrogatepass")
    sys.stdout.buffer.write(data)
