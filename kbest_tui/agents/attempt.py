"""Gives one agent one try at a task, in a folder of its own."""

import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from pathlib import Path

from msgspec import Struct

from kbest_tui.git.changes import differ
from kbest_tui.git.command import STOCK, GitError
from kbest_tui.model.candidates import MAX_CONTENT_BYTES, Base, Candidate, CandidateSet, ReportedCheck
from kbest_tui.model.checks import Check
from kbest_tui.model.encoding import digest
from kbest_tui.model.settings import Oracle
from kbest_tui.oracles.checkout_workspace import checkout_for
from kbest_tui.oracles.command_parser import anchored
from kbest_tui.oracles.workspace import folder_for
from kbest_tui.process.command import run
from kbest_tui.process.watch import Finished

Variables = dict[str, str | None]

_OUTPUT_BYTES = 256 * 1024
_SHELL_COULD_NOT_RUN = (126, 127)


class Agent(Struct, frozen=True):
    name: str
    command: str


class Try(Struct, frozen=True):
    agent: Agent
    framing: str = ""
    number: int = 1
    """Counts this agent's tries with this framing."""

    @property
    def id(self) -> str:
        return digest(self)


class AgentTask(Struct, frozen=True, kw_only=True):
    """All that is the same for every try."""

    brief: str
    base: Base | None = None
    text: bool = False
    """The candidate is what the agent prints, not what it changes."""
    setup: str = ""
    exclude: tuple[str, ...] = ()
    timeout: float | None = None


class FalseStart(Exception):
    """The agent never got to work, so there is no candidate to hold against it."""


class Cancelled(Exception):
    """The race ended first."""


def attempt(task: AgentTask, turn: Try, cancel: threading.Event) -> Candidate:
    """An agent that crashes or hangs gives an empty candidate, and `fault_of` says why."""
    brief = f"{task.brief.rstrip()}\n\n{turn.framing}\n" if turn.framing else task.brief
    given = brief.encode(errors="replace")
    with _workplace(task.base, given) as (tree, env), ExitStack() as stack:
        diff = stack.enter_context(differ(task.base, tree)) if task.base and not task.text else None
        shell = partial(_shell, cwd=tree, env=env, timeout=task.timeout, cancel=cancel)
        prepared = set()
        if task.setup:
            if fault := _fault(done := shell(task.setup)):
                raise FalseStart(f"--setup {fault}:\n{_last_lines(done.stdout)}")
            prepared = diff.changes(diff.snapshot(tree, STOCK)) if diff else set()
        # In `python agent.py`, a script that is here and not in the checkout is still the one meant.
        line = anchored(
            turn.agent.command, lambda w: w.first and w.is_run_by_path and not (tree / w.text).exists()
        )
        done = shell(line, stdin=given, text=task.text)
        fault = _fault(done)
        try:
            work = diff.patch(diff.snapshot(tree, STOCK), task.exclude, prepared) if diff else ""
        except GitError as error:
            work, fault = "", fault or "left a checkout that git cannot read"
            done = done._replace(stderr=f"\n{error}".encode())
    if done.code in _SHELL_COULD_NOT_RUN and not work:
        raise FalseStart(f"An agent's command could not be run: {_last_lines(done.stderr or done.stdout, 1)}")
    return _candidate(task, turn, done, done.stdout.decode(errors="replace") if task.text else work, fault)


def fault_of(candidate: Candidate) -> str:
    return str(candidate.meta.get("fault", ""))


@contextmanager
def _workplace(base: Base | None, brief: bytes) -> Iterator[tuple[Path, Variables]]:
    """The place that a check of no change would get, so that an agent's own tests run on its own code.

    No name in it depends on the agent, as agents write the paths they see into their work.
    """
    oracle = Oracle("", "command", folder=str(Path.cwd()))
    nothing = Check(oracle, CandidateSet(id="", base=base, candidates=()), Candidate(), "")
    with checkout_for(nothing) if base else folder_for(oracle) as place:
        (scratch := place.scratch / "tmp").mkdir()
        (file := place.scratch / "brief.md").write_bytes(brief)
        yield place.cwd, {**place.env, "KBEST_BRIEF": str(file), "TMPDIR": str(scratch), "OLDPWD": None}


def _shell(
    command: str,
    *,
    cwd: Path,
    env: Variables,
    timeout: float | None,
    cancel: threading.Event,
    stdin: bytes | None = None,
    text: bool = False,
) -> Finished:
    if cancel.is_set():
        raise Cancelled
    done = run(
        command,
        cwd=cwd,
        env=env,
        stdin=stdin,
        timeout=timeout,
        merge_stderr=not text,
        keep=MAX_CONTENT_BYTES + 1 if text else _OUTPUT_BYTES,
        cancel=cancel,
    )
    if done.cancelled:
        raise Cancelled
    return done


def _fault(done: Finished) -> str:
    if done.timed_out:
        return "ran out of time"
    if done.code < 0:
        return f"was ended by signal {-done.code}"
    return f"exited with status {done.code}" if done.code else ""


def _candidate(task: AgentTask, turn: Try, done: Finished, work: str, fault: str) -> Candidate:
    if len(work.encode(errors="replace")) > MAX_CONTENT_BYTES:
        work, fault = "", f"left more than {MAX_CONTENT_BYTES >> 20} MiB"
    output = done.stderr if task.text else done.stdout + done.stderr
    meta = {
        "try": turn.id,
        "framing": turn.framing,
        "fault": fault,
        "unfinished": work if fault else "",
        "output": output[-_OUTPUT_BYTES:].decode(errors="replace"),
    }
    work = "" if fault else work
    return Candidate(
        text=work if task.text else None,
        patch=None if task.text else work,
        author=turn.agent.name,
        checks=(ReportedCheck("agent", "fail", fault),) if fault else (),
        meta={name: value for name, value in meta.items() if value},
    )


def _last_lines(output: bytes, count: int = 10) -> str:
    return "\n".join(output.decode(errors="replace").strip().split("\n")[-count:])
