"""Spreads work that only computes over the machine's cores, in forked copies of this process."""

import os
import pickle
import signal
import threading
import traceback
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack
from queue import Queue
from typing import BinaryIO, TypeVar

from kbest_tui.model.errors import KbestError
from kbest_tui.process.signals import held_back

A = TypeVar("A")
T = TypeVar("T")

_MOST_WORKERS = 8
_JOBS_A_WORKER = 2
"""With fewer jobs than this for each, a worker is not worth its start."""
_WAITING_RESULTS = 4


def cores() -> int:
    """How many cores this process may use."""
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def would_fork(jobs: int) -> bool:
    """Whether `forked_map` would use other processes. A fork is not safe beside other threads."""
    return _workers(jobs) > 1 and threading.active_count() == 1


def forked_map(function: Callable[[A], T], jobs: Sequence[A]) -> Iterator[T]:
    """Like `map`, with the calls made in other processes where that is quicker.

    Results and errors come back in order, by pickle. Whatever else a call changes may be lost.
    """
    if not would_fork(len(jobs)):
        yield from map(function, jobs)
        return
    count = _workers(len(jobs))
    with ExitStack() as stack:
        pipes: list[BinaryIO] = []
        for place in range(count):
            pipes.append(_start(function, jobs[place::count], pipes, stack))
        for place in range(len(jobs)):
            try:
                result, error = pickle.load(pipes[place % count])
            except (EOFError, pickle.UnpicklingError):
                raise KbestError("a worker process was killed, perhaps for lack of memory.") from None
            if error:
                raise error
            yield result


def _workers(jobs: int) -> int:
    return min(cores(), _MOST_WORKERS, jobs // _JOBS_A_WORKER)


def _start(
    function: Callable[[A], T], jobs: Sequence[A], others: list[BinaryIO], stack: ExitStack
) -> BinaryIO:
    """Starts a worker that `stack` ends, and returns the pipe of its results."""
    reading, writing = os.pipe()
    with held_back():  # The worker never leaves this block. It ends by a kill, or once its pipe is closed.
        if not (worker := os.fork()):
            try:
                for descriptor in (reading, *(pipe.fileno() for pipe in others)):
                    os.close(descriptor)
                _work(function, jobs, os.fdopen(writing, "wb"))
            finally:
                os._exit(0)
        stack.callback(os.waitpid, worker, 0)
        stack.callback(os.kill, worker, signal.SIGKILL)
    os.close(writing)
    return stack.enter_context(os.fdopen(reading, "rb"))


def _work(function: Callable[[A], T], jobs: Sequence[A], pipe: BinaryIO) -> None:
    # Another thread writes, so that the next job starts while the last results wait for their turn.
    results: Queue[bytes] = Queue(_WAITING_RESULTS)
    threading.Thread(target=_send, args=(pipe, results), daemon=True).start()
    for job in jobs:
        try:
            results.put(pickle.dumps((function(job), None)))
        except Exception as error:  # noqa: BLE001
            vars(error)["worker_traceback"] = "".join(traceback.format_tb(error.__traceback__))
            results.put(pickle.dumps((None, error)))
    results.join()


def _send(pipe: BinaryIO, results: Queue[bytes]) -> None:
    try:
        while True:
            pipe.write(results.get())
            pipe.flush()
            results.task_done()
    except OSError:  # The parent is gone.
        os._exit(0)
