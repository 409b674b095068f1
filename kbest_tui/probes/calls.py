"""Finds calls of a function, with literal arguments, in any text: a brief, a docstring, a cut-off test."""

import ast
import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from typing import Any

from kbest_tui.probes.functions import Function
from kbest_tui.probes.outputs import spelled
from kbest_tui.probes.programs import parse

Arguments = tuple[Any, ...]

LONGEST_CALL = 300
"""A call of more characters than this is too long to ask a person about."""

_MOST_ENDS = 30
_JSON_WORDS = {"true": True, "false": False, "null": None}


def call_text(function: Function, arguments: Arguments) -> str:
    return f"{function.callee}({', '.join(map(spelled, arguments))})"


def as_expression(text: str) -> str:
    """A given input without the `>>>`, `assert` or `print` that it has if it was copied from a test."""
    text = text.strip().removeprefix(">>>").strip()
    with suppress(SyntaxError):
        match parse(text).body:
            case [ast.Assert(ast.Compare(inner) | inner) | ast.Expr(ast.Call(ast.Name("print"), [inner]))]:
                return ast.get_source_segment(text, inner) or text
    return text


def family_of(text: str) -> str:
    """The kinds of literal in an input, such as `float negative`. A brief often excludes a whole kind."""
    try:
        nodes = list(ast.walk(parse(text.strip())))
    except SyntaxError:
        return ""
    return " ".join(sorted(set(filter(None, map(_kind, nodes)))))


def _kind(node: ast.AST) -> str:
    match node:
        case ast.USub():
            return "negative"
        case ast.Constant("") | ast.List([]) | ast.Tuple([]) | ast.Dict([]):
            return "empty"
        case ast.Constant(value):
            return type(value).__name__
        case ast.List() | ast.Tuple() | ast.Dict() | ast.Set():
            return type(node).__name__.lower()
    return ""


def calls_in(text: str, function: Function) -> Iterator[Arguments]:
    """The arguments of each call of the function in the text."""
    names = [parameter.arg for parameter in function.parameters]
    for found in re.finditer(rf"(?<!def )\b{re.escape(function.node.name)} ?(?=\()", text):
        call = _expression(f"f{text[found.end() : found.end() + LONGEST_CALL]}", r"(?<=\))")
        if isinstance(call, ast.Call):
            by_name = {keyword.arg: keyword.value for keyword in call.keywords}
            rest = [by_name.pop(name) for name in names[len(call.args) :] if name in by_name]
            if not by_name and len(names) <= len(call.args) + len(rest) <= len(function.node.args.args):
                with suppress(ValueError):
                    yield tuple(map(_literal, (*call.args, *rest)))


def assignments_in(text: str, function: Function) -> Iterator[Arguments]:
    """The arguments of each example that is written by name, as in `Input: nums = [2, 7], target = 9`."""
    columns = [list(_assigned(text, parameter.arg)) for parameter in function.parameters]
    return zip(*columns, strict=False)


def _assigned(text: str, name: str) -> Iterator[Any]:
    for found in re.finditer(rf"\b{re.escape(name)} *= *(?=[^=\s])", text):
        if value := _expression(text[found.end() : found.end() + LONGEST_CALL], r"[,;\s]|\.(?!\d)|$"):
            with suppress(ValueError):
                yield _literal(value)


def _expression(text: str, end: str) -> ast.expr | None:
    """The shortest start of the text that is an expression and stops where the pattern `end` matches."""
    for found in islice(re.finditer(end, text), _MOST_ENDS):
        with suppress(SyntaxError):
            match parse(text[: found.start()]).body:
                case [ast.Expr(value)]:
                    return value
    return None


def _literal(node: ast.expr) -> Any:
    """The value that a literal spells. Raises ValueError for any other expression."""
    if isinstance(node, ast.Name) and node.id in _JSON_WORDS:
        return _JSON_WORDS[node.id]
    try:
        value = ast.literal_eval(node)
    except (TypeError, OverflowError) as error:
        raise ValueError(error) from None
    if value is Ellipsis or "Ellipsis" in repr(value):
        raise ValueError("the example leaves something out")
    return value
