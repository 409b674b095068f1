"""Decides which sets are owed a grid of their patches' tests, and has the grids made."""

from collections.abc import Callable, Sequence

from msgspec.structs import replace

from kbest_tui.model.candidates import Base
from kbest_tui.model.outputs import table_id
from kbest_tui.model.settings import Oracle
from kbest_tui.oracles.runner import Runner
from kbest_tui.rules.test_changes import is_test_path
from kbest_tui.session.snapshot import SetSnapshot
from kbest_tui.session.store import Session
from kbest_tui.text.patch import parse


def owed_grids(snapshot: SetSnapshot, session: Session) -> list[Oracle]:
    """The commands that have not run the present patches' tests on each other, if any patch brings tests."""
    if not snapshot.set.base:
        return []
    changes = (
        change for candidate in snapshot.set.candidates for change in parse(candidate.patch or "") or ()
    )
    if not any(is_test_path(change.path) for change in changes):
        return []
    commands = (oracle for oracle in snapshot.settings.oracle if oracle.kind == "command")
    return [oracle for oracle in commands if not session.verdicts([table_id(oracle, snapshot.set)])]


def make_grids(
    session: Session,
    runner: Runner,
    owed: Sequence[tuple[str, Oracle]],
    locate: Callable[[Base], Base],
    progress: Callable[[float, int], None],
) -> None:
    """Make the grid of each set and oracle, where the oracle gave a test report."""
    for done, (set_id, oracle) in enumerate(owed):
        from kbest_tui.check.cross_tests import cross_test

        snapshot = session.snapshot(set_id)
        verdicts = [v for given in snapshot.verdicts.values() for v in given if v.oracle == oracle.name]
        if snapshot.set.base and any(verdict.tests for verdict in verdicts):
            patches = replace(snapshot.set, base=locate(snapshot.set.base))
            for share in cross_test(session, runner, oracle, patches):
                progress(done + share, len(owed))
