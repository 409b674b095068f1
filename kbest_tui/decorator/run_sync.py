"""Runs a contest for a plain function: in threads, or in the caller's own."""

import inspect
from collections.abc import Awaitable
from contextvars import copy_context
from functools import partial
from queue import Empty, SimpleQueue

from kbest_tui.decorator.running_call import FinishedCall, RunningCall, Work
from kbest_tui.decorator.scheduler import Scheduler
from kbest_tui.decorator.threads import Done, spawn


def run(scheduler: Scheduler) -> None:
    finished: SimpleQueue[Done] = SimpleQueue()
    try:
        while not scheduler.over:
            for trial in scheduler.due():
                play = partial(_play, trial, scheduler.work)
                if scheduler.plan.threaded:
                    spawn(trial.context, play, finished.put)
                else:
                    finished.put(Done(trial.context.run(play), None))
            try:
                scheduler.finish(finished.get(timeout=scheduler.patience).get())
            except Empty:
                scheduler.expire()
    finally:
        scheduler.abandon()


def _play(trial: RunningCall, work: Work) -> FinishedCall:
    try:
        result = work.call()
        if entry := trial.took(result):
            return entry
        value = work.check(result)
        return trial.checked(_awaited(value) if inspect.isawaitable(value) else value)
    except Exception as error:  # noqa: BLE001 - whatever the user's code raises, its candidate loses
        return trial.raised(error)


def _awaited(value: Awaitable[object]) -> object:
    """In a thread of its own, since this one may already be running a loop."""
    import asyncio

    async def wait() -> object:
        return await value

    finished: SimpleQueue[Done] = SimpleQueue()
    spawn(copy_context(), lambda: asyncio.run(wait()), finished.put)
    return finished.get().get()
