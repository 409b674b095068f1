"""Runs the user's code in threads. Unlike an executor's, one that hangs does not hold up the exit."""

import threading
from collections.abc import Callable
from contextvars import Context
from typing import Any, NamedTuple


class Done(NamedTuple):
    """What a thread's work returned or raised."""

    value: Any
    error: BaseException | None

    def get(self) -> Any:
        """Returns the value, or raises the error in the calling thread."""
        if self.error is not None:
            raise self.error
        return self.value


def spawn(context: Context, work: Callable[[], object], report: Callable[[Done], object]) -> None:
    """Runs `work` in a new thread, and hands its outcome to `report` there."""

    def run() -> None:
        try:
            done = Done(context.run(work), None)
        except BaseException as error:  # noqa: BLE001 - raised again in the thread that waits
            done = Done(None, error)
        report(done)

    threading.Thread(target=run, name="kbest", daemon=True).start()
