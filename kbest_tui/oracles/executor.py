"""What a job may use on the machine that runs it."""

import threading
from collections.abc import Mapping
from contextlib import AbstractContextManager

from kbest_tui.model.checks import Check
from kbest_tui.model.settings import Oracle
from kbest_tui.model.verdicts import Verdict
from kbest_tui.oracles.command import Finding, check_command, set_up
from kbest_tui.oracles.function import Function
from kbest_tui.oracles.workspace import Workspace, folder_for


class Executor:
    """Makes workspaces and runs oracles in them. Many threads may use one."""

    def __init__(self, cancel: threading.Event) -> None:
        self.cancel = cancel
        """Set when the run is abandoned. Hand it to each command."""
        self._functions: dict[tuple[int, Oracle], Function] = {}

    def close(self) -> None:
        for function in self._functions.values():
            function.close()

    def workspace(self, check: Check) -> AbstractContextManager[Workspace]:
        """Makes a fresh folder with a copy of the oracle's files. For a patch, use `checkout_for`."""
        return folder_for(check.oracle)

    def set_up(self, check: Check, place: Workspace) -> Verdict | None:
        """Runs the oracle's setup command, if it has one, and returns a verdict only if that fails."""
        return set_up(check, place, self.cancel)

    def ask(self, check: Check, place: Workspace, env: Mapping[str, str] = {}) -> Finding:
        """Runs the oracle in a workspace, which may be used again. A command also gets `env`."""
        if check.oracle.kind == "command":
            return check_command(check, place, self.cancel, dict(env))
        key = threading.get_ident(), check.oracle
        if key not in self._functions:
            self._functions[key] = Function(check.oracle.target, place.home, self.cancel)
        return Finding(self._functions[key].check(check, place))
