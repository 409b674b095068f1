from pathlib import Path

import click

from kbest_tui.cli.options import folder_argument
from kbest_tui.cli.output import emit, progress, say
from kbest_tui.cli.stale import warn_of_stale_picks_in
from kbest_tui.model.errors import KbestError
from kbest_tui.text.cells import counted, one_line


@click.command("verify")
@folder_argument
def command(folder: Path) -> None:
    """Check the logs against the sets, and recompute the rule's decisions.

    Prints FILE:LINE and what differs for each fault, and exits 1 if there is any. It changes nothing.
    """
    from kbest_tui.session.verify.decisions import Verification

    with progress("Verifying") as update:
        verification = Verification(folder, update)
        findings = list(verification)
    for finding in findings:
        emit(one_line(f"{folder / finding.file}:{finding.line}: {finding.what}"))
    warn_of_stale_picks_in(folder)
    files = verification.files
    read = (
        f"{counted(len(files.sets), 'set')}, {counted(len(files.verdicts), 'verdict')}"
        f" and {counted(len(files.events), 'event')}"
    )
    if faults := sum(not finding.harmless for finding in findings):
        raise KbestError(f"{counted(faults, 'fault')} in {read}.")
    say(f"Verified {read}, and recomputed {counted(verification.recomputed, 'decision')} of the rule.")
