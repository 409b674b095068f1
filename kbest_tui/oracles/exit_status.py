"""What an oracle's process is told, how long it may run, and what a verdict says of how it ended."""

import signal

from kbest_tui.model.checks import Check
from kbest_tui.oracles.workspace import Workspace
from kbest_tui.process.confinement import Confinement
from kbest_tui.process.watch import Finished

KEEP = 8 * 1024


def task_of(check: Check) -> dict[str, object]:
    return {name: getattr(check.set, name) for name in ("id", "brief", "source", "meta")}


def confinement_of(check: Check) -> Confinement | None:
    """Returns the limits on what the oracle's process may write and reach."""
    oracle = check.oracle
    if oracle.is_probe and oracle.sandbox:
        return Confinement(oracle.allow_write, network=False, secrets=False)
    return None


def timeout_of(check: Check) -> float:
    return check.oracle.timeout or (900 if check.set.base else 60)


def abnormal_end(finished: Finished, check: Check) -> str:
    if finished.timed_out:
        return f"timed out after {timeout_of(check):g} s"
    if finished.code < 0:
        return f"ended by a signal: {signal.strsignal(-finished.code)}"
    return f"exit {finished.code}"


def output_of(finished: Finished, place: Workspace) -> str:
    """Without the temporary folder's name, which is noise and differs on every run."""
    text = (
        finished.stdout.decode(errors="replace").replace(f"{place.cwd}/", "").replace(f"{place.scratch}/", "")
    )
    return f"[earlier output cut]\n{text}" if finished.truncated else text
