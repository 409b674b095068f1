"""One run of a command or python oracle on one candidate, from making its place to clearing it away."""

import re
import threading
from collections.abc import Collection
from functools import cache
from pathlib import Path

from msgspec.structs import replace

from kbest_tui.git.patching import DoesNotApply
from kbest_tui.model.checks import Check
from kbest_tui.model.settings import Oracle
from kbest_tui.model.verdicts import Verdict
from kbest_tui.oracles.command import EXIT_0, check_command, set_up
from kbest_tui.oracles.files import home_of, require_files
from kbest_tui.oracles.function import Function
from kbest_tui.oracles.launch_errors import lacks_repository
from kbest_tui.oracles.protect_tests import adds_an_exit
from kbest_tui.oracles.workspace import Folder, place_for

_NUMBER = re.compile(r"(?<![\w.])-?\d*\.?\d+(?:e[-+]?\d+)?(?!\w|\.\d)")


class CodeOracleRunner:
    """Many threads may call `run`."""

    def __init__(self, session: Path, cancel: threading.Event) -> None:
        self._session = session
        self._cancel = cancel
        self._home = cache(self._find_home)
        self._functions: dict[tuple[int, Oracle], Function] = {}

    def close(self) -> None:
        for function in self._functions.values():
            function.close()

    def run(self, check: Check) -> Verdict:
        home = self._home(check.oracle, bool(check.set.base))
        if lacks_repository(check, home):
            return Verdict("error", "a patch needs a repository: add it to a new session, with --repo DIR")
        try:
            verdict, suspects = self._once(check, home)
        except DoesNotApply as error:
            return Verdict("fail", "the patch does not apply", str(error))
        if verdict.status == "pass" and suspects:
            alone, _ = self._once(check, home, undo=suspects)
            weak = alone.status != "pass"
            detail = f"passes only with its changes to {', '.join(suspects[:3])}" if weak else alone.detail
            verdict = replace(verdict, weak=weak, detail=detail)
        if verdict.detail == EXIT_0 and check.set.base and adds_an_exit(check.candidate.patch or ""):
            verdict = replace(verdict, weak=True, detail=f"{EXIT_0}, but the patch adds an exit of its own")
        return _without_score(verdict)

    def _once(self, check: Check, home: Path, undo: Collection[str] = ()) -> tuple[Verdict, list[str]]:
        with place_for(check, home, undo) as place:
            return set_up(check, place, self._cancel) or self._ask(check, place), place.suspects

    def _ask(self, check: Check, place: Folder) -> Verdict:
        if check.oracle.kind == "command":
            return check_command(check, place, self._cancel)
        key = threading.get_ident(), check.oracle
        if key not in self._functions:
            self._functions[key] = Function(check.oracle.target, place.home, self._cancel)
        return self._functions[key].check(check, place)

    def _find_home(self, oracle: Oracle, in_checkout: bool) -> Path:
        home = home_of(oracle, self._session)
        require_files(oracle, home, in_checkout=in_checkout)
        return home


def _without_score(verdict: Verdict) -> Verdict:
    """Reviewers see the output, and an oracle that gives a score often prints it too, perhaps rounded."""
    score = verdict.score
    if score is None:
        return verdict

    def hidden(number: re.Match[str]) -> str:
        decimals = len(number[0].partition(".")[2])
        return "[score]" if float(number[0]) in (score, round(score, decimals or 99)) else number[0]

    return replace(verdict, output=_NUMBER.sub(hidden, verdict.output))
