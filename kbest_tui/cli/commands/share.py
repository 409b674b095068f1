from pathlib import Path

import click

from kbest_tui.cli.options import folder_argument, open_session
from kbest_tui.cli.output import progress, say, shell_path
from kbest_tui.model.errors import KbestError
from kbest_tui.model.standing import STATES
from kbest_tui.text.cells import counted


@click.command("share")
@folder_argument
@click.argument("out", type=click.Path(path_type=Path))
@click.option("--all", "everything", is_flag=True, help="Include the sets that the rule has picked.")
@click.option("--state", "states", multiple=True, type=click.Choice(STATES), help="Only sets in this state.")
def command(folder: Path, out: Path, everything: bool, states: tuple[str, ...]) -> None:
    """Write a blind copy for an outside reviewer.

    They run `kbest review OUT`, and you put the files from OUT/log/ into DIR/log/.
    """
    from kbest_tui.session.share.write import share

    session = open_session(folder)
    wanted = session.sets.in_states(states)
    chosen = wanted if everything else wanted.picked_by_rule(False)
    count = chosen.count()
    held = wanted.count() - count
    note = f" Left out {counted(held, 'set')} that the rule has picked; --all includes them." if held else ""
    if not count:
        raise KbestError(f"there is no set to share.{note}")
    with progress("Masking") as update:
        share(session, chosen, out, update)
    say(f"Wrote {counted(count, 'set')} to {shell_path(out)}.{note}")
    say(f"The reviewer runs `kbest review {shell_path(out)}`, and sends back the files in its log/ folder.")
    say(f"Put those files in {shell_path(folder / 'log')}/.")
