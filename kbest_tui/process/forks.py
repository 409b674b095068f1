"""Spreads work that only computes over the machine's cores, in forked copies of this process."""

import os
import pickle
import signal
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, suppress
from itertools import cycle
from queue import Queue
from typing import Any, BinaryIO, TypeVar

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
    """Whether `forked_map` would use other processes.

    A fork is not safe beside other threads, nor in a program that reaps its children by itself: a worker's
    process id could have passed to another process by the time that the worker is killed.
    """
    leaves_children_alone = signal.getsignal(signal.SIGCHLD) == signal.SIG_DFL
    return _workers(jobs) > 1 and threading.active_count() == 1 and leaves_children_alone


def forked_map(function: Callable[[A], T], jobs: Sequence[A]) -> Iterator[T]:
    """Like `map`, with the calls made in other processes where that is quicker.

    Results come back in order, by pickle, and whatever else a call changes may be lost. If a worker cannot
    start, is killed or meets an error, its remaining calls are made here, so an error is raised as by `map`.
    """
    if not would_fork(len(jobs)):
        yield from map(function, jobs)
        return
    count = _workers(len(jobs))
    with ExitStack() as stack:
        pipes: list[BinaryIO] = []
        for place in range(count):
            pipes.append(_start(function, jobs[place::count], pipes, stack))
        for job, pipe in zip(jobs, cycle(pipes)):
            sent = _receive(pipe)
            yield sent[0] if sent else function(job)


def _workers(jobs: int) -> int:
    return min(cores(), _MOST_WORKERS, jobs // _JOBS_A_WORKER)


def _start(
    function: Callable[[A], T], jobs: Sequence[A], others: list[BinaryIO], stack: ExitStack
) -> BinaryIO:
    """Starts a worker that `stack` ends, and returns the pipe of its results."""
    reading, writing = os.pipe()
    # The worker never leaves this block. If the system refuses another process, the pipe stays empty.
    with held_back(), suppress(OSError):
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


def _receive(pipe: BinaryIO) -> tuple[Any] | None:
    """A worker's next result in a tuple of one, or None if the worker has ended without sending it."""
    try:
        return (pickle.load(pipe),)
    except (EOFError, pickle.UnpicklingError):
        pipe.read()  # Drops the rest of a result that was cut short.
        return None


def _work(function: Callable[[A], T], jobs: Sequence[A], pipe: BinaryIO) -> None:
    # Another thread writes, so that the next job starts while the last results wait for their turn.
    results: Queue[bytes] = Queue(_WAITING_RESULTS)
    threading.Thread(target=_send, args=(pipe, results), daemon=True).start()
    for job in jobs:
        results.put(pickle.dumps(function(job)))
    results.join()


def _send(pipe: BinaryIO, results: Queue[bytes]) -> None:
    try:
        while True:
            pipe.write(results.get())
            pipe.flush()
            results.task_done()
    except OSError:  # The parent is gone.
        os._exit(0)
