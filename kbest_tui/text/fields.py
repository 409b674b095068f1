"""Nested fields as a flat run of paths and values."""

import json
import math
import re
from collections.abc import Iterator, Sequence
from decimal import Decimal
from typing import Any

from kbest_tui.model.values import Value

_PLAIN_NAME = re.compile(r"[^.\[\]\s](?:[^.\[\]]*[^.\[\]\s])?")


def leaves(fields: dict[str, Any]) -> list[tuple[str, Any]]:
    """Each leaf with its path: `dose.unit`, `items[0].name`, or `["a.b"]` for a name with a dot."""
    return list(_walk(fields, "")) if fields else []


def _walk(value: Any, path: str) -> Iterator[tuple[str, Any]]:
    if isinstance(value, dict) and value:
        for name, inner in value.items():
            yield from _walk(inner, _step(path, str(name)))
    elif isinstance(value, list | tuple) and value:
        for position, inner in enumerate(value):
            yield from _walk(inner, f"{path}[{position}]")
    else:
        yield path, value


def path_text(steps: Sequence[str | int]) -> str:
    """Names and list positions as one path, spelled as `leaves` spells it."""
    path = ""
    for step in steps:
        path = f"{path}[{step}]" if isinstance(step, int) else _step(path, step)
    return path


def _step(path: str, name: str) -> str:
    if not _PLAIN_NAME.fullmatch(name):
        return f"{path}[{json.dumps(name, ensure_ascii=False)}]"
    return f"{path}.{name}" if path else name


def spell(value: Any) -> str:
    """A string as it is, and anything else as JSON, with numbers written out as a source would have them."""
    if isinstance(value, str):
        return value
    if isinstance(value, float) and math.isfinite(value):
        return format(Decimal(repr(value)), "f")
    return json.dumps(value, ensure_ascii=False, default=str)


def is_blank(value: Any) -> bool:
    """Whether a leaf says nothing. Zero and false say something."""
    return not value.strip() if isinstance(value, str) else value in (None, [], (), {})


def needs_backing(value: Value) -> bool:
    """Whether the source check looks for this value in its quotes."""
    return not (value.derived or isinstance(value.given, bool) or is_blank(value.given))
