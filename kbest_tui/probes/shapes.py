"""The shapes of arguments, such as "a list of whole numbers": read from type hints and from values."""

import ast
import re
from collections.abc import Iterable
from typing import Any, NamedTuple

from kbest_tui.probes.programs import parse


class Shape(NamedTuple):
    """A built-in type, and the shapes of what it holds. A tuple has one for each place."""

    type: type
    parts: tuple["Shape", ...] = ()
    keys: tuple[str, ...] = ()
    """For a dict that is a record, its keys. It has a part for each."""


INT, FLOAT, STR, BOOL = Shape(int), Shape(float), Shape(str), Shape(bool)

_SCALARS = {"int": INT, "float": FLOAT, "str": STR, "bool": BOOL}
_ITEMS = (INT, STR, FLOAT, Shape(list, (INT,)), Shape(tuple, (INT, INT)))
_COLLECTIONS: dict[str, type] = {
    **dict.fromkeys(("list", "sequence", "iterable", "collection", "mutablesequence"), list),
    **dict.fromkeys(("set", "frozenset"), set),
}
_UNHINTED = (
    *(INT, STR, Shape(list, (INT,)), Shape(list, (STR,)), Shape(list, (Shape(list, (INT,)),))),
    *(Shape(tuple, (INT, INT)), Shape(list, (Shape(tuple, (INT, INT)),)), Shape(dict, (STR, INT)), FLOAT),
)
_NAMES = (
    (r"words|strs|strings|names", Shape(list, (STR,))),
    (r"grid|matrix", Shape(list, (Shape(list, (INT,)),))),
    (r"tup", Shape(tuple, (INT, INT))),
    (r"dict", Shape(dict, (STR, INT))),
    (r"^l\d?$|li?st|arr|nums|numbers|values|items|seq", Shape(list, (INT,))),
    (r"^s\d?$|str|te?xt|word|sentence|name", STR),
)
"""What parameters' names suggest. It only breaks ties between shapes that the programs accept alike."""


def hinted_shapes(hint: ast.expr | None, name: str, keys: tuple[str, ...]) -> list[Shape]:
    """The shapes that fit a parameter's type hint, or with no hint the common ones, likeliest first.

    `keys` are those that the programs look up, so the parameter may also be records that have them.
    """
    suggested = next((shape for pattern, shape in _NAMES if re.search(pattern, name.lower())), None)
    shapes = _fitting(hint) or list(_UNHINTED)
    if keys:
        record = Shape(dict, (INT,) * len(keys), keys)
        shapes += [Shape(list, (record,)), record]
    return (
        sorted(shapes, key=lambda s: (s != suggested, s.type is not suggested.type)) if suggested else shapes
    )


def _fitting(hint: ast.expr | None) -> list[Shape]:
    match hint:
        case ast.Constant(str(text)):
            try:
                [statement] = parse(text).body
            except (SyntaxError, ValueError):
                return []
            return _fitting(statement.value) if isinstance(statement, ast.Expr) else []
        case ast.BinOp(left, ast.BitOr(), right):
            return [*_fitting(left), *_fitting(right)]
        case ast.List([item]):
            return _generic("list", [item])
        case ast.Name(name) | ast.Attribute(_, name):
            return _generic(name.lower(), [])
        case ast.Subscript(ast.Name(name) | ast.Attribute(_, name), inner):
            return _generic(name.lower(), inner.elts if isinstance(inner, ast.Tuple) else [inner])
    return []


def _generic(name: str, inner: list[ast.expr]) -> list[Shape]:
    parts = [_fitting(hint) for hint in inner]
    if name in _SCALARS:
        return [_SCALARS[name]]
    if name in ("optional", "union"):
        return [shape for part in parts for shape in part]
    if name in _COLLECTIONS:
        items = parts[0] if parts and parts[0] else _ITEMS
        kind = _COLLECTIONS[name]
        return [Shape(kind, (item,)) for item in items if kind is list or item.type is not list]
    firsts = tuple(part[0] for part in parts if part)
    if name == "tuple":
        return [Shape(tuple, firsts * 3 if len(firsts) == 1 else firsts or (INT, INT))]
    if name in ("dict", "mapping"):
        return [Shape(dict, firsts if len(firsts) == 2 and not firsts[0].parts else (STR, INT))]
    return []


def shape_of(value: Any) -> Shape | None:
    """The value's shape, or None if it has no one shape, as an empty or mixed list has not."""
    if type(value) in (int, float, str, bool):
        return Shape(type(value))
    if isinstance(value, tuple):
        return _holding(tuple, [[item] for item in value])
    if isinstance(value, dict):
        return _holding(dict, [value.keys(), value.values()])
    return _holding(type(value), [value]) if isinstance(value, list | set) else None


def _holding(kind: type, places: Iterable[Iterable[Any]]) -> Shape | None:
    parts = []
    for items in places:
        shapes = set(map(shape_of, items))
        if shapes == {INT, FLOAT}:
            shapes = {FLOAT}
        if len(shapes) != 1 or (shape := shapes.pop()) is None:
            return None
        parts.append(shape)
    return Shape(kind, tuple(parts))
