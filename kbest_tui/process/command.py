"""Runs one command."""

import os
import subprocess
import tempfile
import threading
from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import IO

from kbest_tui.process.cleanup import ends_with_kbest, starting
from kbest_tui.process.confinement import Confinement, start_confined
from kbest_tui.process.signals import interruptible
from kbest_tui.process.watch import KEEP, Finished, watch


def run(
    command: str | Sequence[str],
    *,
    cwd: Path,
    env: Mapping[str, str | None] | None = None,
    stdin: bytes | None = None,
    timeout: float | None,
    merge_stderr: bool = True,
    keep: int = KEEP,
    cancel: threading.Event | None = None,
    confinement: Confinement | None = None,
) -> Finished:
    """Runs a command to its end. A string goes to the shell. `env` adds to ours, or with None takes away.

    Of each output, the last `keep` bytes are kept. The command has no terminal, and whatever it
    started ends when it does.
    """
    with interruptible(), ExitStack() as stack:
        source: IO[bytes] | int = subprocess.DEVNULL
        if stdin is not None:
            # A file, unlike a pipe, cannot block on a command that never reads it.
            source = file = stack.enter_context(tempfile.TemporaryFile())
            file.write(stdin)
            file.seek(0)
        stderr = subprocess.STDOUT if merge_stderr else subprocess.PIPE
        with starting() as mark:
            marked = {**(env or {}), **mark}
            child = start(command, cwd=cwd, env=marked, stdin=source, stderr=stderr, confinement=confinement)
            stack.enter_context(ends_with_kbest(child.pid))
        pipes = [stack.enter_context(pipe).fileno() for pipe in (child.stdout, child.stderr) if pipe]
        cancelled = (cancel or threading.Event()).is_set
        return watch(child.pid, child.poll, pipes, timeout=timeout, keep=keep, cancelled=cancelled)


def start(
    command: str | Sequence[str],
    *,
    cwd: Path,
    env: Mapping[str, str | None] | None = None,
    stdin: IO[bytes] | int = subprocess.PIPE,
    stderr: int = subprocess.DEVNULL,
    confinement: Confinement | None = None,
) -> "subprocess.Popen[bytes]":
    """Starts a command as the leader of a new session, with a pipe for its stdout.

    The caller must end it, and should hold `ends_with_kbest` until then.
    """
    inherited = confinement.inherited(os.environ) if confinement else os.environ
    variables = {**inherited, "PWD": str(cwd.absolute()), **(env or {})}

    def launch(words: Sequence[str]) -> "subprocess.Popen[bytes]":
        return subprocess.Popen(
            words,
            cwd=cwd,
            env={name: value for name, value in variables.items() if value is not None},
            stdin=stdin,
            stdout=subprocess.PIPE,
            stderr=stderr,
            start_new_session=True,
        )

    return start_confined(
        launch, ["/bin/sh", "-c", command] if isinstance(command, str) else command, confinement
    )
