from collections import Counter
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import click

from kbest_tui.cli.options import open_session, reviewer_option
from kbest_tui.cli.output import emit, progress, say
from kbest_tui.cli.stale import warn_of_stale_picks
from kbest_tui.model.encoding import to_json
from kbest_tui.model.voters import DEFAULT_VOTERS, VOTERS

if TYPE_CHECKING:
    from kbest_tui.report.tables import ReportSection


@click.command("report")
@click.argument("inputs", metavar="DIR...", nargs=-1, required=True, type=click.Path(allow_dash=True))
@click.option("--key", default="", metavar="FILE", help="An answer key to use in place of the session's.")
@click.option("--split", default="", metavar="FIELD", help="Also report by this field of the sets' meta.")
@click.option("--authors", is_flag=True, help="Rank the authors. The log records the reveal.")
@click.option(
    "--by", multiple=True, type=click.Choice(VOTERS), help="Whose votes rank them.  [default: person, rule]"
)
@click.option("--json", "as_json", is_flag=True, help="Print the measures as JSON.")
@click.option("--markdown", is_flag=True, help="Print the tables as Markdown.")
@reviewer_option
def command(
    inputs: tuple[str, ...],
    key: str,
    split: str,
    authors: bool,
    by: tuple[str, ...],
    as_json: bool,
    markdown: bool,
    who: str,
) -> None:
    """Measure sessions: what was decided, how, and how well.

    Several sessions are read as one. Files of votes may be given in their place, to rank the models in them.
    """
    if as_json and markdown:
        raise click.UsageError("Give --json or --markdown, not both.")
    places = list({Path(name).resolve(): name for name in inputs}.values())
    files = [name for name in places if name == "-" or (Path(name).exists() and not Path(name).is_dir())]
    if not files:
        if by and not authors:
            raise click.UsageError("--by says whose votes rank the authors, so it goes with --authors.")
        data, sections = _of_sessions(places, key, split, (by or DEFAULT_VOTERS) if authors else (), who)
    elif files != places:
        raise click.UsageError("Give sessions or files of votes, not both. `export --as votes` makes a file.")
    elif key or split or by:
        raise click.UsageError("--key, --split and --by are for sessions, not for files of votes.")
    else:
        data, sections = _of_votes(files)
    if as_json:
        print(to_json(data))
    else:
        _draw(sections(), markdown=markdown)
    if authors and not files:
        say("The log records that you have seen the authors.")


def _of_sessions(
    folders: list[str], key: str, split: str, voters: tuple[str, ...], who: str
) -> tuple[object, Callable[[], list["ReportSection"]]]:
    from kbest_tui.report.describe import describe
    from kbest_tui.report.gather import Request
    from kbest_tui.report.run import report

    sessions = [open_session(Path(folder)) for folder in folders]
    for session in sessions:
        warn_of_stale_picks(session)
    with progress("Measuring") as update:
        gathered = report(sessions, Request(key, split, voters), who, update)
    return gathered.as_json(), lambda: describe(gathered)


def _of_votes(files: list[str]) -> tuple[object, Callable[[], list["ReportSection"]]]:
    from kbest_tui.report.authors import rank_authors
    from kbest_tui.report.describe_authors import author_tables
    from kbest_tui.report.tables import ReportSection
    from kbest_tui.report.vote_files import read_votes

    ranked = rank_authors(read_votes(files), Counter())
    return {"sets": ranked.sets, "authors": ranked}, lambda: [ReportSection("", [*author_tables(ranked)])]


def _draw(sections: Sequence["ReportSection"], *, markdown: bool) -> None:
    if markdown:
        from kbest_tui.report import markdown as page

        emit(page.draw(sections))
    else:
        from rich.console import Console

        from kbest_tui.report import terminal

        console = Console()
        console.print(terminal.draw(sections, console))
