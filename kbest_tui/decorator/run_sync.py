"""Runs the k calls for a plain function: in threads, or in the caller's own."""

import inspect
from collections.abc import Awaitable
from contextvars import copy_context
from functools import partial
from queue import Empty, SimpleQueue

from kbest_tui.decorator.running_call import FinishedCall, RunningCall, Work
from kbest_tui.decorator.scheduler import Scheduler
from kbest_tui.decorator.threads import Done, spawn


def run(scheduler: Scheduler) -> None:
    """Runs the scheduler's calls until it is over."""
    finished: SimpleQueue[Done] = SimpleQueue()
    try:
        while not scheduler.over:
            for call in scheduler.due():
                run_one = partial(_run_one, call, scheduler.work)
                if scheduler.options.threaded:
                    spawn(call.context, run_one, finished.put)
                else:
                    finished.put(Done(call.context.run(run_one), None))
            try:
                scheduler.finish(finished.get(timeout=scheduler.seconds_to_timeout).get())
            except Empty:
                scheduler.expire()
    finally:
        scheduler.abandon()


def _run_one(call: RunningCall, work: Work) -> FinishedCall:
    try:
        result = work.call()
        if ended := call.took(result):
            return ended
        value = work.check(result)
        return call.checked(_awaited(value) if inspect.isawaitable(value) else value)
    except Exception as error:  # noqa: BLE001 - whatever the user's code raises, its candidate loses
        return call.raised(error)


def _awaited(value: Awaitable[object]) -> object:
    """Awaits a value in a thread of its own, since this one may already be running a loop."""
    import asyncio

    async def wait() -> object:
        return await value

    finished: SimpleQueue[Done] = SimpleQueue()
    spawn(copy_context(), lambda: asyncio.run(wait()), finished.put)
    return finished.get().get()
