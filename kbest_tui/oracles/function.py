"""The python oracle. Its file is imported by a `forker`, never by this process."""

import json
import os
import pickle
import select
import subprocess
import sys
import threading
from contextlib import ExitStack, closing, suppress
from pathlib import Path
from typing import IO, Any, cast

import msgspec
from msgspec.structs import replace

from kbest_tui.model.checks import Check
from kbest_tui.model.errors import KbestError, NothingLearnt
from kbest_tui.model.settings import Oracle
from kbest_tui.model.verdicts import Verdict
from kbest_tui.oracles.copies import ImportedCopy
from kbest_tui.oracles.invocation import KEEP, REMEDIES, confinement_of, output_of, task_of, timeout_of
from kbest_tui.oracles.machine_faults import require_own_end
from kbest_tui.oracles.workspace import Workspace, folder_for
from kbest_tui.process.cleanup import ends_with_kbest, temporary_root
from kbest_tui.process.command import start
from kbest_tui.process.confinement import why_unavailable
from kbest_tui.process.guardian import kill_session
from kbest_tui.process.watch import Countdown, Finished

_CANDIDATE_PARTS = ("text", "fields", "patch", "answer", "quotes")
_IMPORT_SECONDS = 300
_SLACK_SECONDS = 10


class FunctionProcess:
    """One thread's link to a process that has imported a python oracle.

    It is imported from a copy of the oracle's files. After a call that changes the copy, the next call gets
    a new copy and a new process, as the old process may hold the changed files open.
    """

    _source: Workspace
    _copy: ImportedCopy

    def __init__(self, oracle: Oracle, cancel: threading.Event) -> None:
        self._oracle, self._cancel = oracle, cancel
        self._file, _, self._name = oracle.target.rpartition(":")
        self._forker: subprocess.Popen[bytes] | None = None
        self._stack = ExitStack()

    def check(self, check: Check, place: Workspace) -> Verdict:
        if not self._forker:
            self._start(check)
        confinement = confinement_of(check, self._source.root, place.root)
        request = {
            "candidate": {name: getattr(check.candidate, name) for name in _CANDIDATE_PARTS},
            "task": task_of(check),
            "min_score": check.oracle.min_score,
            "cwd": str(place.cwd),
            "env": {**place.env, "TMPDIR": str(place.scratch)},
            "writable": confinement.all_writable() if confinement and _can_narrow() else None,
            "own_folder": str(Path(self._oracle.folder, self._file).parent),
            "timeout": timeout_of(check),
            "keep": KEEP,
        }
        finished: Finished | None = self._ask(request, timeout_of(check) + _SLACK_SECONDS)
        if finished is None:
            self.close()
            raise NothingLearnt("the process that runs the check was stopped from outside")
        if self._copy.has_changed():
            self.close()
        require_own_end(finished)
        verdict = Verdict("fail", finished.ending(timeout_of(check)))
        if not finished.timed_out and not finished.code:
            try:
                verdict = msgspec.convert(json.loads(finished.stderr), Verdict)
            except ValueError:
                verdict = Verdict("fail", "the process exited before the check returned")
        return replace(
            verdict,
            detail=self._as_typed(verdict.detail),
            output=self._as_typed(output_of(finished, place)),
            exit_code=finished.code,
        )

    def close(self) -> None:
        forker, self._forker = self._forker, None
        with self._stack:
            if forker:
                with suppress(subprocess.TimeoutExpired):
                    forker.communicate(timeout=2)  # Closing its stdin has it end the check in hand.
                kill_session(forker.pid)
                forker.wait()

    def _start(self, check: Check) -> None:
        self._source = self._stack.enter_context(folder_for(self._oracle))
        # It must reach every check's folder. Each of its children gives up all but its own.
        confinement = confinement_of(check, Path(temporary_root()))
        file = os.path.normpath(self._source.cwd / self._file)
        words = [sys.executable, "-P", "-u", "-m", "kbest_tui.oracles.forker", file, self._name]
        env = {"TMPDIR": str(self._source.scratch)}
        self._forker = forker = start(words, cwd=self._source.cwd, env=env, confinement=confinement)
        self._stack.enter_context(ends_with_kbest(forker.pid))
        if (fault := self._ask(None, _IMPORT_SECONDS)) == "":
            self._copy = self._stack.enter_context(closing(ImportedCopy(self._source.root, forker.pid)))
            return
        self.close()
        if fault is None:
            require_own_end(Finished(forker.returncode, cancelled=self._cancel.is_set()))
        said = self._as_typed(fault or "Importing it crashed.").strip()
        raise KbestError(f"cannot load {self._oracle.target}.\n{said}\n{REMEDIES}")

    def _as_typed(self, text: str) -> str:
        """Returns the text with the oracle's files under the names that the user knows."""
        return text.replace(f"{self._source.cwd}/", "")

    def _ask(self, request: object, seconds: float) -> Any:
        """Sends a request, if there is one, and returns the reply, or None if none comes."""
        assert self._forker
        requests, replies = cast(IO[bytes], self._forker.stdin), cast(IO[bytes], self._forker.stdout)
        countdown = Countdown(seconds)
        ready = select.poll()
        ready.register(replies, select.POLLIN)
        with suppress(EOFError, BrokenPipeError, pickle.UnpicklingError):
            if request:
                pickle.dump(request, requests)
                requests.flush()
            while not self._cancel.is_set() and countdown.left() > 0:
                if ready.poll(50):
                    return pickle.load(replies)
        return None


def _can_narrow() -> bool:
    """Says whether a confined process can confine its children further."""
    return sys.platform == "linux" and not why_unavailable()
