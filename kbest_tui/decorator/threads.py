"""Threads for the user's code. Unlike an executor's, one that hangs does not hold up the exit."""

import os
import threading
from collections.abc import Callable
from contextvars import Context
from queue import Empty, SimpleQueue
from typing import Any, NamedTuple

_LINGER = 0.1
"""The seconds that a thread waits for more work. Starting one costs more than all the rest of a call."""


class Done(NamedTuple):
    value: Any
    error: BaseException | None

    def get(self) -> Any:
        if self.error is not None:
            raise self.error
        return self.value


class _Daemons:
    def __init__(self) -> None:
        self._forget()
        os.register_at_fork(after_in_child=self._forget)

    def spawn(self, context: Context, work: Callable[[], object], report: Callable[[Done], object]) -> None:
        """The work never queues behind other work."""
        if not self._idle.acquire(blocking=False):
            threading.Thread(target=self._serve, name="kbest", daemon=True).start()
        self._jobs.put((context, work, report))

    def _forget(self) -> None:
        self._jobs: SimpleQueue[tuple[Any, ...]] = SimpleQueue()
        self._idle = threading.Semaphore(0)

    def _serve(self) -> None:
        while True:
            try:
                self._run(*self._jobs.get(timeout=_LINGER))
            except Empty:
                if self._idle.acquire(blocking=False):
                    return

    def _run(self, context: Context, work: Callable[[], object], report: Callable[[Done], object]) -> None:
        try:
            done = Done(context.run(work), None)
        except BaseException as error:  # noqa: BLE001 - raised again in the thread that waits
            done = Done(None, error)
        self._idle.release()
        report(done)


spawn = _Daemons().spawn
