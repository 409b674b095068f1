"""Runs many jobs on threads, so that one interrupt ends them all."""

import threading
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack, suppress
from queue import Empty, SimpleQueue
from typing import Self, TypeVar

from kbest_tui.process.signals import interruptible

Item = TypeVar("Item")
Result = TypeVar("Result")


class Pool:
    """Threads that run jobs, each of which hands `cancel` to its commands.

    However the block is left, `cancel` is set and every job is waited for. `while_waiting` is called
    often, on the caller's thread, while it waits for a result.

    with Pool(4) as pool:
        for line, finished in pool.map(lambda line: run(line, ..., cancel=pool.cancel), lines):
            ...
    """

    def __init__(self, jobs: int, while_waiting: Callable[[], None] = lambda: None) -> None:
        self._while_waiting = while_waiting
        self.cancel = threading.Event()
        self._jobs = jobs
        self._threads = ThreadPoolExecutor(jobs)
        self._stack = ExitStack()

    def __enter__(self) -> Self:
        self._stack.enter_context(interruptible())
        return self

    def __exit__(self, *_: object) -> None:
        with self._stack:
            self.cancel.set()
            while True:
                with suppress(KeyboardInterrupt):  # A second ctrl+c must not orphan the children.
                    return self._threads.shutdown(cancel_futures=True)

    def map(
        self, work: Callable[[Item], Result], items: Iterable[Item], *, ahead: int = 0
    ) -> Iterator[tuple[Item, Result]]:
        """Yields each item with its result as it finishes, and raises what a job raised.

        `items` is read on this thread, and only when a worker is free, so it may depend on the results so
        far. `ahead` queues that many more, which keeps the workers busy while the caller is.
        """
        finished: SimpleQueue[Future[tuple[Item, Result]]] = SimpleQueue()
        pending = 0
        for item in items:
            self._threads.submit(lambda given: (given, work(given)), item).add_done_callback(finished.put)
            pending += 1
            while pending >= self._jobs + ahead or not finished.empty():
                yield next_of(finished, self._while_waiting).result()
                pending -= 1
        for _ in range(pending):
            yield next_of(finished, self._while_waiting).result()


def next_of(queue: SimpleQueue[Item], while_waiting: Callable[[], None] = lambda: None) -> Item:
    """Waits for a queue's next item. It wakes often, or it would sleep through a signal to another thread."""
    while True:
        with suppress(Empty):
            return queue.get(timeout=0.1)
        while_waiting()
