"""What `run` says before, during and after a race. None of it ties a name to a result."""

import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

import click
from msgspec.structs import replace

from kbest_tui.agents.attempt import AgentTask, Try
from kbest_tui.agents.from_git import agent_names_to_mask
from kbest_tui.agents.race import AgentRun, RaceProgress
from kbest_tui.cli.adding import add_and_open, stored_oracles
from kbest_tui.cli.checking import check_base, check_declared
from kbest_tui.cli.exits import Exit
from kbest_tui.cli.outcome import address, changes_in, no_winner
from kbest_tui.cli.output import say, shell_path
from kbest_tui.git.repository import describe, uncommitted
from kbest_tui.model.candidates import CandidateSet
from kbest_tui.model.errors import KbestError
from kbest_tui.model.events import Race
from kbest_tui.rules.answers import is_empty
from kbest_tui.session.add import HOME
from kbest_tui.session.declare import SettingsUpdate
from kbest_tui.session.store import Session
from kbest_tui.text.cells import counted

_NAMED = 3


def race(
    folder: Path | None,
    declared: SettingsUpdate,
    task: AgentTask,
    empty: CandidateSet,
    rule: Race,
    rounds: Sequence[list[Try]],
    jobs: int,
) -> Session:
    hints = [text for turn in rounds[0] for text in (turn.agent.name, turn.agent.command)]
    declared = replace(declared, markers=(*declared.markers, *agent_names_to_mask(hints, empty)))
    folder = folder or HOME / empty.id
    tuning = dict(declared.tuning)
    setup = tuning.pop("setup", "")
    if not any(oracle.runs_code for oracle in (*declared.oracles, *stored_oracles(folder))):
        # With no check to tune, --setup is still of use to the agents.
        declared = replace(declared, tuning=tuple(tuning.items()))
    session, _ = add_and_open(folder, [], declared)
    task = replace(task, setup=setup or next((o.setup for o in session.settings.oracle if o.setup), ""))
    if rule.first_pass and all(oracle.advisory for oracle in session.settings.oracle):
        raise click.UsageError("--first-pass needs a check to pass, such as --check 'pytest -q'.")
    racing = AgentRun(session, empty, rule, rounds)
    if racing.tally.owed:
        _warn_of_uncommitted(task, session)
        if empty.base:
            check_base(session, empty)
        say(_plan(task, rule, racing.tally.owed, jobs))
        try:
            with _live() as show:
                racing.run(task, jobs, show)
        except KeyboardInterrupt:
            say(f"\nThe same command resumes {shell_path(session.path)}, with the tries still to run.")
            raise
        say(_account(racing.tally))
    else:
        say("These tries have all run before. For more, raise -n or add an agent.")
    if not racing.known():
        raise KbestError("no agent could start.")
    snapshot = session.snapshot(empty.id)
    if any(map(is_empty, snapshot.set.candidates)):
        say(f"`kbest output {address(session, snapshot)}` shows what the tries that left nothing printed.")
    check_declared(session, declared, racing.repo)
    return session


def conclude(session: Session, set_id: str, who: str) -> Exit:
    from kbest_tui.cli.reviewing import has_terminal, run_review
    from kbest_tui.review.queues import chosen_queue

    snapshot = session.snapshot(set_id)
    if all(map(is_empty, snapshot.set.candidates)):
        say("No agent left anything to choose.")
        return Exit.NO_WINNER
    if snapshot.standing.state in ("open", "deferred") and has_terminal():
        run_review(session, who, chosen_queue(session, who, [set_id]))
        session.refresh()
        snapshot = session.snapshot(set_id)
        if snapshot.standing.winner and session.sets.count() == 1:
            return Exit.DONE  # The sitting has ended by saying what comes next.
    if not ((decision := snapshot.standing.decision) and decision.winner):
        say(no_winner(session, snapshot))
        return Exit.NO_WINNER
    say(f"The rule picked {decision.rationale}." if decision.by == "rule" else "There is a winner.")
    if patch := snapshot.set.candidate(decision.winner).patch:
        say(f"{changes_in(patch)}\nLand it with `kbest apply {address(session, snapshot)}`.")
    else:
        say(f"`kbest export {shell_path(session.path)}` prints it.")
    return Exit.DONE


def _warn_of_uncommitted(task: AgentTask, session: Session) -> None:
    if not task.base:
        return
    repo = Path(task.base.repo)
    if paths := [path for path in uncommitted(repo) if not _is_ours(repo / path, task, session)]:
        listed = ", ".join(paths[:_NAMED]) + f" and {len(paths) - _NAMED:,} more" * (len(paths) > _NAMED)
        say(f"Warning: the agents will not see your uncommitted changes: {listed}")


def _is_ours(path: Path, task: AgentTask, session: Session) -> bool:
    """The session, or the file that the brief came from."""
    brief = task.brief.encode(errors="replace")
    with suppress(OSError):
        return path == session.path.resolve() or (
            path.stat().st_size == len(brief) and path.read_bytes() == brief
        )
    return False


def _plan(task: AgentTask, rule: Race, owed: int, jobs: int) -> str:
    stops = [
        rule.first_pass and "at the first pass",
        rule.patience and f"when {rule.patience} in a row bring nothing new",
    ]
    early = " or ".join(stop for stop in stops if stop)
    return "".join(
        [
            f"Running {'up to ' if early else ''}{_tries(owed)}",
            f" of {rule.cap:,}" if owed < rule.cap else "",
            f", {jobs} at a time" if jobs < owed else "",
            f", from {describe(task.base)}" if task.base else "",
            f", stopping {early}." if early else ".",
        ]
    )


def _account(tally: RaceProgress) -> str:
    lines = [*dict.fromkeys(tally.false_starts)]
    losses = "".join(f", {count} {loss}" for loss, count in sorted(tally.losses.items()))
    lines.append(
        f"{_tries(tally.finished)} ended: {tally.finished - tally.losses.total()} left work{losses}."
    )
    if tally.stopped and tally.finished < tally.owed:
        lines.append(f"Stopped early, as {tally.stopped}.")
    return "\n".join(lines)


def _tries(number: int) -> str:
    return counted(number, "try").replace("trys", "tries")


@contextmanager
def _live() -> Iterator[Callable[[RaceProgress], None]]:
    def words(tally: RaceProgress) -> str:
        return f"{tally.finished} of {tally.owed} finished, {tally.running} at work"

    if not sys.stderr.isatty():
        yield lambda tally: say(words(tally)) if tally.finished and tally.running else None
        return
    from rich.console import Console
    from rich.progress import BarColumn, Progress, SpinnerColumn, TimeElapsedColumn

    columns = (SpinnerColumn(), "{task.description}", BarColumn(), TimeElapsedColumn())
    with Progress(*columns, console=Console(stderr=True), transient=True, redirect_stdout=False) as bars:
        bar = bars.add_task("")
        yield lambda t: bars.update(bar, description=words(t), completed=t.finished, total=t.owed)
