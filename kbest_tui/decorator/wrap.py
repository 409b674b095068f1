"""Wraps a function, plain or async, so that each call of it makes k calls and chooses among them."""

import functools
import inspect
from collections.abc import Iterator
from typing import Any

from kbest_tui.decorator import run_sync
from kbest_tui.decorator.call import Call
from kbest_tui.decorator.function import DecoratedFunction
from kbest_tui.decorator.options import CallOptions
from kbest_tui.decorator.recording import Recorder
from kbest_tui.decorator.scheduler import Scheduler
from kbest_tui.decorator.signatures import Function, is_async
from kbest_tui.model.errors import Misuse


def decorate(function: Function, options: CallOptions, recorder: Recorder | None) -> Function:
    if isinstance(function, classmethod | staticmethod | property):
        raise Misuse(f"put @k_best_guess below @{type(function).__name__}, next to the function.")
    if not callable(function):
        raise Misuse(f"k_best_guess decorates a function, not {function!r}.")
    if inspect.isgeneratorfunction(function) or inspect.isasyncgenfunction(function):
        raise Misuse("a generator has no result to check. Decorate a function that returns the whole answer.")
    decorated = DecoratedFunction(function, options, recorder)
    return functools.wraps(function)(
        _async_wrapper(decorated) if decorated.is_async else _sync_wrapper(decorated)
    )


def _sync_wrapper(decorated: DecoratedFunction) -> Function:
    def best_guess(*args: Any, **kwargs: Any) -> Any:
        call = Call(decorated, args, kwargs)
        for scheduler in call.rounds():
            run_sync.run(scheduler)
        if call.wants_person:
            call.ask()
        return call.answer()

    return best_guess


def _async_wrapper(decorated: DecoratedFunction) -> Function:
    import asyncio

    from kbest_tui.decorator import run_async

    options = decorated.options
    threaded_check = bool(options.threaded and options.check and not is_async(options.check))

    async def next_round(rounds: Iterator[Scheduler]) -> Scheduler | None:
        """Does the work between two rounds, off the loop if a session makes it block."""
        return await asyncio.to_thread(next, rounds, None) if options.session else next(rounds, None)

    async def best_guess(*args: Any, **kwargs: Any) -> Any:
        call = Call(decorated, args, kwargs)
        rounds = call.rounds()
        while scheduler := await next_round(rounds):
            await run_async.run(scheduler, threaded_check=threaded_check)
        if call.wants_person:
            await run_async.in_thread(call.ask)
        return call.answer()

    return best_guess
