"""Runs a check on the user's own tree, which it may only read, to compare that with a checkout."""

import sys
from pathlib import Path

from kbest_tui.model.errors import KbestError
from kbest_tui.model.verdicts import Verdict
from kbest_tui.oracles.executor import Executor
from kbest_tui.oracles.job import Job
from kbest_tui.oracles.workspace import Workspace
from kbest_tui.process.cleanup import temporary_folder
from kbest_tui.process.confinement import Confinement, why_unavailable


class OwnTreeJob(Job[str], frozen=True):
    """Gives what the check says in the user's tree, if it gets further there than it did in a checkout.

    This finds what no copy would bring along, such as an environment that a tool keeps for the tree's path.
    It runs nothing where the tree cannot be made read-only.
    """

    in_checkout: Verdict

    def run(self, executor: Executor) -> str:
        oracle, base = self.check.oracle, self.check.set.base
        is_comparable = oracle.kind == "command" and not (oracle.tests or oracle.with_files)
        if not (base and is_comparable and sys.platform == "linux") or why_unavailable():
            return ""
        with temporary_folder() as scratch:
            place = Workspace(Path(oracle.folder), Path(base.repo, base.folder), scratch)
            place.confinement = Confinement(writable=(str(scratch),), spared=(base.repo, self.check.session))
            try:
                own = executor.ask(self.check, place, {"PYTHONDONTWRITEBYTECODE": "1"}).verdict
            except KbestError:
                return ""
        # A run that cannot write may fail for that reason, so only what it gets past counts.
        passed, passed_in_checkout = (v.tests.passed if v.tests else None for v in (own, self.in_checkout))
        got_further = passed is not None and (passed_in_checkout is None or passed > passed_in_checkout)
        return own.detail.partition("\n")[0] if own.status == "pass" or got_further else ""

    def nothing_learnt(self, why: str) -> str:
        return ""
