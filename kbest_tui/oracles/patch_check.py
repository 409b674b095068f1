"""Checks a patch in a checkout, and finds out whether its pass rests on a change to what checks it."""

from collections.abc import Collection

from msgspec.structs import replace

from kbest_tui.git.patching import DoesNotApply
from kbest_tui.model.checks import Check
from kbest_tui.model.verdicts import Verdict
from kbest_tui.oracles.checkout_workspace import checkout_for
from kbest_tui.oracles.executor import Executor
from kbest_tui.oracles.protect_tests import adds_an_exit


def check_patch(check: Check, executor: Executor) -> Verdict:
    try:
        verdict, suspects = _once(check, executor)
    except DoesNotApply as error:
        return Verdict("fail", "the patch does not apply", str(error))
    if verdict.status == "pass" and suspects:
        alone, _ = _once(check, executor, undo=suspects)
        weak = alone.status != "pass"
        detail = f"passes only with its changes to {', '.join(suspects[:3])}" if weak else alone.detail
        verdict = replace(verdict, weak=weak, detail=detail)
    if _rests_on_exit_status(verdict, check) and adds_an_exit(check.candidate.patch or ""):
        verdict = replace(verdict, weak=True, detail="exit 0, but the patch adds an exit of its own")
    return verdict


def _rests_on_exit_status(verdict: Verdict, check: Check) -> bool:
    plain_pass = verdict.status == "pass" and not verdict.weak
    return plain_pass and check.oracle.kind == "command" and verdict.tests is None and verdict.score is None


def _once(check: Check, executor: Executor, undo: Collection[str] = ()) -> tuple[Verdict, list[str]]:
    with checkout_for(check, undo) as place:
        return executor.set_up(check, place) or executor.ask(check, place).verdict, place.suspects
