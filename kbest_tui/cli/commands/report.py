from pathlib import Path

import click

from kbest_tui.cli.options import folder_argument, open_session, reviewer_option
from kbest_tui.cli.output import emit, progress, say
from kbest_tui.model.encoding import to_json


@click.command("report")
@folder_argument
@click.option("--key", default="", metavar="FILE", help="An answer key to use in place of the session's.")
@click.option("--split", default="", metavar="FIELD", help="Also report by this field of the sets' meta.")
@click.option("--authors", is_flag=True, help="Say which author won. The log records the reveal.")
@click.option("--json", "as_json", is_flag=True, help="Print the measures as JSON.")
@click.option("--markdown", is_flag=True, help="Print the tables as Markdown.")
@reviewer_option
def command(
    folder: Path, key: str, split: str, authors: bool, as_json: bool, markdown: bool, who: str
) -> None:
    """Measure a session: what was decided, how, and how well."""
    from kbest_tui.report.describe import describe
    from kbest_tui.report.gather import Request
    from kbest_tui.report.run import report

    if as_json and markdown:
        raise click.UsageError("Give --json or --markdown, not both.")
    with progress("Measuring") as update:
        gathered = report(open_session(folder), Request(key, split, authors), who, update)
    if as_json:
        print(to_json(gathered.as_json()))
    elif markdown:
        from kbest_tui.report import markdown as page

        emit(page.draw(describe(gathered)))
    else:
        from rich.console import Console

        from kbest_tui.report import terminal

        console = Console()
        console.print(terminal.draw(describe(gathered), console))
    if authors:
        say("The log records that you have seen the authors.")
