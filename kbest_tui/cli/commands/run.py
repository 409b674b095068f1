import os
import re
import sys
from pathlib import Path

import click

from kbest_tui.cli.declare_options import declare_options
from kbest_tui.cli.git_options import base_option, exclude_option, repo_option
from kbest_tui.cli.options import reviewer_option, session_option
from kbest_tui.model.candidates import MAX_CANDIDATES
from kbest_tui.model.events import Race
from kbest_tui.session.declare import SettingsUpdate

_COUNT = click.IntRange(1, MAX_CANDIDATES)
_AT_ONCE = 8


def _brief(_context: click.Context, _option: click.Parameter, value: str) -> str:
    from kbest_tui.intake.files import File
    from kbest_tui.intake.plain import read_text

    # A mistyped file name must not become the brief that agents are paid to work on.
    path_like = re.fullmatch(r"-|@\S+|\S*/\S*|\S+\.\w{1,8}", value)
    if path_like or os.path.isfile(value):  # noqa: PTH113
        value = read_text(File(value.removeprefix("@")))
    if not value.strip():
        raise click.BadParameter("it is empty.")
    return value


def _agents(_context: click.Context, _option: click.Parameter, values: tuple[str, ...]) -> dict[str, str]:
    agents: dict[str, str] = {}
    for value in values:
        name, _, line = (part.strip() for part in value.partition("="))
        if not (line and re.fullmatch(r"[\w.:/@+-]+", name)):
            raise click.BadParameter("write NAME='COMMAND', as in one='claude -p'.")
        if name in agents:
            raise click.BadParameter(f"two are named {name}. -n repeats an agent.")
        agents[name] = line
    return agents


@click.command("run")
@click.option("--brief", required=True, metavar="TEXT|FILE", callback=_brief, help="The task.")
@click.option(
    "--agent",
    "agents",
    required=True,
    multiple=True,
    metavar="NAME=CMD",
    callback=_agents,
    help="A command that gets the brief on stdin and as the file $KBEST_BRIEF.",
)
@click.option("-n", "repeats", type=_COUNT, metavar="N", help="Tries for each agent.  [default: 1 a framing]")
@click.option("--framing", "framings", multiple=True, metavar="TEXT", help="An angle, added to the brief.")
@click.option("--text", is_flag=True, help="Take what each agent prints, not what it changes.")
@click.option("--cap", type=_COUNT, metavar="N", help="Stop after this many tries in all.")
@click.option("--first-pass", is_flag=True, help="Stop when a candidate passes.")
@click.option("--patience", type=_COUNT, metavar="M", help="Stop when M tries in a row bring nothing new.")
@click.option("--jobs", type=_COUNT, metavar="N", help="Agents at work at once.")
@click.option(
    "--agent-timeout",
    type=click.FloatRange(0, min_open=True),
    default=3600,
    metavar="SECONDS",
    help="An agent that takes longer loses.  [default: 3600]",
)
@exclude_option
@repo_option
@base_option
@click.option("--criteria", default="", metavar="TEXT", help="What best means.")
@click.option("--language", default="", metavar="NAME", help="Syntax colouring for --text, such as python.")
@session_option
@reviewer_option
@declare_options
def command(
    brief: str,
    agents: dict[str, str],
    repeats: int | None,
    framings: tuple[str, ...],
    text: bool,
    cap: int | None,
    first_pass: bool,
    patience: int | None,
    jobs: int | None,
    agent_timeout: float,
    exclude: tuple[str, ...],
    repo: Path | None,
    base: str,
    criteria: str,
    language: str,
    folder: Path | None,
    who: str,
    declared: SettingsUpdate,
) -> None:
    """Give one brief to several agents, each in a checkout of its own, and choose one patch.

    Checks choose first, and you review the rest blind. Run it again to resume. `kbest help agents` has
    recipes for the common agents.
    """
    from kbest_tui.agents.attempt import Agent, AgentTask
    from kbest_tui.agents.race import set_for
    from kbest_tui.agents.schedule import line_up
    from kbest_tui.cli.racing import conclude, race
    from kbest_tui.git.repository import base_at, commit_of

    planned = cap if cap and not repeats else len(agents) * (repeats or len(set(framings)) or 1)
    cap = min(planned, cap or planned)
    if not len(agents) <= cap <= MAX_CANDIDATES:
        raise click.UsageError(f"Allow one try for each agent, and at most {MAX_CANDIDATES:,} in all.")
    in_repository = not text or repo or base or commit_of(".", "HEAD")
    start = base_at(repo or Path(), base) if in_repository else None
    task = AgentTask(brief=brief, base=start, text=text, exclude=exclude, timeout=agent_timeout)
    empty = set_for(task, criteria, language)
    rule = Race(who=who, by="person", set=empty.id, cap=cap, first_pass=first_pass, patience=patience or 0)
    rounds = line_up([Agent(*agent) for agent in agents.items()], framings, cap)
    # A rule that can stop early saves nothing if every try has started.
    jobs = jobs or (len(agents) if first_pass or patience else max(len(agents), _AT_ONCE))
    session = race(folder, declared, task, empty, rule, rounds, jobs)
    sys.exit(conclude(session, empty.id, who))
