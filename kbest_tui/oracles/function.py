"""The python oracle. Its file is imported by a `forker`, never by this process."""

import json
import os
import pickle
import select
import signal
import subprocess
import sys
import threading
import time
from contextlib import suppress
from pathlib import Path
from typing import IO, Any, cast

import msgspec
from msgspec.structs import replace

from kbest_tui.model.checks import Check
from kbest_tui.model.errors import KbestError
from kbest_tui.model.verdicts import Verdict
from kbest_tui.oracles.exit_status import KEEP, abnormal_end, output_of, task_of, timeout_of
from kbest_tui.oracles.workspace import Workspace
from kbest_tui.process.watch import Finished

_CANDIDATE_PARTS = ("text", "fields", "patch", "answer", "quotes")
_IMPORT_SECONDS = 300
_SLACK_SECONDS = 10


class Function:
    """Serves one thread."""

    def __init__(self, target: str, home: Path, cancel: threading.Event) -> None:
        self._target, self._home, self._cancel = target, home, cancel
        self._forker: subprocess.Popen[bytes] | None = None

    def check(self, check: Check, place: Workspace) -> Verdict:
        if not self._forker:
            self._start()
        request = {
            "candidate": {name: getattr(check.candidate, name) for name in _CANDIDATE_PARTS},
            "task": task_of(check),
            "min_score": check.oracle.min_score,
            "cwd": str(place.cwd),
            "env": place.env,
            "timeout": timeout_of(check),
            "keep": KEEP,
        }
        finished: Finished | None = self._ask(request, timeout_of(check) + _SLACK_SECONDS)
        if finished is None:
            self.close()
            return Verdict("fail", "the check's process was killed")
        verdict = Verdict("fail", abnormal_end(finished, check))
        if not finished.timed_out and not finished.code:
            try:
                verdict = msgspec.convert(json.loads(finished.stderr), Verdict)
            except ValueError:
                verdict = Verdict("fail", "the process exited before the check returned")
        return replace(verdict, output=output_of(finished, place), exit_code=finished.code)

    def _start(self) -> None:
        file, _, name = self._target.rpartition(":")
        self._forker = subprocess.Popen(
            [sys.executable, "-P", "-u", "-m", "kbest_tui.oracles.forker", self._home / file, name],
            cwd=self._home,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            start_new_session=True,
        )
        if (fault := self._ask(None, _IMPORT_SECONDS)) != "":
            self.close()
            raise KbestError(
                f"cannot load {self._target}.\n{fault or 'Importing it hung or crashed.'}".strip()
            )

    def _ask(self, request: object, seconds: float) -> Any:
        """None if no reply comes."""
        assert self._forker
        requests, replies = cast(IO[bytes], self._forker.stdin), cast(IO[bytes], self._forker.stdout)
        deadline = time.monotonic() + seconds
        ready = select.poll()
        ready.register(replies, select.POLLIN)
        with suppress(EOFError, BrokenPipeError, pickle.UnpicklingError):
            if request:
                pickle.dump(request, requests)
                requests.flush()
            while not self._cancel.is_set() and time.monotonic() < deadline:
                if ready.poll(50):
                    return pickle.load(replies)
        return None

    def close(self) -> None:
        forker, self._forker = self._forker, None
        if forker:
            with suppress(subprocess.TimeoutExpired):
                forker.communicate(timeout=2)  # Closing its stdin has it end the check in hand.
            with suppress(ProcessLookupError, PermissionError):
                os.killpg(forker.pid, signal.SIGKILL)
            forker.wait()
