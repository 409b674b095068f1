"""Wraps a function, plain or async, so that each call of it holds a contest."""

import functools
import inspect
from typing import Any

from kbest_tui.decorator import run_sync
from kbest_tui.decorator.call import Call, Decorated
from kbest_tui.decorator.options import CallOptions
from kbest_tui.decorator.recording import Recorder
from kbest_tui.decorator.signatures import Function
from kbest_tui.model.errors import Misuse


def decorate(function: Function, plan: CallOptions, recorder: Recorder | None) -> Function:
    if isinstance(function, classmethod | staticmethod | property):
        raise Misuse(f"put @k_best_guess below @{type(function).__name__}, next to the function.")
    if not callable(function):
        raise Misuse(f"k_best_guess decorates a function, not {function!r}.")
    if inspect.isgeneratorfunction(function) or inspect.isasyncgenfunction(function):
        raise Misuse("a generator has no result to check. Decorate a function that returns the whole answer.")
    decorated = Decorated(function, plan, recorder)
    return functools.wraps(function)(_awaiting(decorated) if _is_async(function) else _blocking(decorated))


def _is_async(function: Function) -> bool:
    return inspect.iscoroutinefunction(function) or inspect.iscoroutinefunction(type(function).__call__)


def _blocking(decorated: Decorated) -> Function:
    def best_guess(*args: Any, **kwargs: Any) -> Any:
        call = Call(decorated, args, kwargs)
        if scheduler := call.begin():
            run_sync.run(scheduler)
            call.settle(scheduler)
        if call.wants_person:
            call.ask()
        return call.answer()

    return best_guess


def _awaiting(decorated: Decorated) -> Function:
    import asyncio

    from kbest_tui.decorator import run_async

    plan = decorated.plan
    threaded_check = bool(plan.threaded and plan.check and not _is_async(plan.check))

    async def off_loop(step: Function, *args: Any) -> Any:
        return await asyncio.to_thread(step, *args) if plan.session else step(*args)

    async def best_guess(*args: Any, **kwargs: Any) -> Any:
        call = Call(decorated, args, kwargs)
        if scheduler := await off_loop(call.begin):
            await run_async.run(scheduler, threaded_check=threaded_check)
            await off_loop(call.settle, scheduler)
        if call.wants_person:
            await run_async.in_thread(call.ask)
        return call.answer()

    return best_guess
