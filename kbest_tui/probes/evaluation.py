"""Loads one Python program and evaluates calls of it. Only a fork may do either."""

import __future__

import ast
import io
import sys
import time
from collections.abc import Sequence
from contextlib import suppress
from functools import lru_cache
from types import AsyncGeneratorType, CodeType, CoroutineType, ModuleType
from typing import Any, NamedTuple

from kbest_tui.probes.outputs import MOST_YIELDED, NoValue, spelled, with_effects
from kbest_tui.probes.programs import parse

_SLOW_LOAD_SECONDS = 0.005
_MOST_PRINTED = 100_000
_MODULE = "candidate"
_ARGUMENTS = "__arguments__"


class Call(NamedTuple):
    """A compiled input. If it is a call with literal arguments, it leaves them among the program's names."""

    code: CodeType
    arguments: Sequence[str] = ()
    """Those arguments, spelled as they are before the call."""


@lru_cache(maxsize=4096)
def compiled(text: str) -> Call:
    """An input as code. One that is no expression raises when it is evaluated."""
    try:
        tree = ast.parse(text.strip(), mode="eval")
        arguments = []
        if isinstance(call := tree.body, ast.Call):
            with suppress(ValueError, TypeError):
                arguments = [spelled(ast.literal_eval(argument)) for argument in call.args]
                kept = ast.NamedExpr(ast.Name(_ARGUMENTS, ast.Store()), ast.Tuple(call.args, ast.Load()))
                call.args = [ast.Starred(kept, ast.Load())]
        code = compile(ast.fix_missing_locations(tree), "input", "eval", ast.PyCF_ALLOW_TOP_LEVEL_AWAIT)
        return Call(code, arguments)
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return Call(compile("raise SyntaxError", "input", "exec"))


class LoadedProgram:
    """A program that is loaded afresh for each call, so that none sees what another left behind."""

    def __init__(self, source: str) -> None:
        self.raises = False
        """Whether loading it raises an exception, other than by exiting or by reading stdin."""
        try:
            self._parts = [compile(source, _MODULE, "exec")]
            exec(self._parts[0], _new_module())  # The first load also pays for the imports.
        except BaseException as error:  # noqa: BLE001
            self.raises = not isinstance(error, EOFError | SystemExit)
            self._parts = _statements(source)
            self._load()
        started = time.process_time()
        names = self._load()
        self._kept_names = names if time.process_time() - started >= _SLOW_LOAD_SECONDS else None
        self._printed = _Printed()
        sys.stdout = io.TextIOWrapper(self._printed, "utf-8", "replace", write_through=True)

    def output(self, call: Call) -> str:
        """The call's value. If that is None, then also what it printed and did to its arguments."""
        try:
            names = self._kept_names or self._load()
            self._printed.truncate(self._printed.seek(0))
            value = eval(call.code, names)
            if isinstance(value, CoroutineType | AsyncGeneratorType):
                import asyncio

                value = asyncio.run(_awaited(value))
            if value is not None:
                return spelled(value)
            after = map(spelled, names[_ARGUMENTS]) if call.arguments else ()
            changed = [now for now, before in zip(after, call.arguments, strict=True) if now != before]
            return with_effects(changed, self._printed.getvalue().decode(errors="replace"))
        except BaseException:  # noqa: BLE001
            return NoValue.RAISES

    def _load(self) -> dict[str, Any]:
        names = _new_module()
        for part in self._parts:
            with suppress(BaseException):
                exec(part, names)
        return names


class _Printed(io.BytesIO):
    """Keeps the start of what a call prints."""

    def write(self, data: Any, /) -> int:
        return super().write(data) if self.tell() < _MOST_PRINTED else len(data)

    def close(self) -> None:
        """Stay open for the next call."""


async def _awaited(value: Any) -> object:
    """The result of a coroutine, or an iterator over the start of what an async generator yields."""
    if isinstance(value, CoroutineType):
        return await value
    items = []
    async for item in value:
        items.append(item)
        if len(items) == MOST_YIELDED:
            break
    return iter(items)


def _new_module() -> dict[str, Any]:
    module = sys.modules[_MODULE] = ModuleType(_MODULE)
    return vars(module)


def _statements(source: str) -> list[CodeType]:
    """Each statement by itself, with type hints left unevaluated, so that one fault spoils little else."""
    parts = []
    for statement in parse(source).body:
        with suppress(SyntaxError, ValueError):
            module = ast.Module([statement], [])
            parts.append(compile(module, _MODULE, "exec", __future__.annotations.compiler_flag))
    return parts
