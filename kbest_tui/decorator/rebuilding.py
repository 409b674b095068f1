"""Makes a stored candidate a Python value again."""

import json
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from pathlib import PurePath
from typing import Any

import msgspec

from kbest_tui.decorator.content import as_data
from kbest_tui.model.calls import as_given, notes_on
from kbest_tui.model.candidates import Candidate
from kbest_tui.model.errors import KbestError


def rebuilt(candidate: Candidate, annotation: object, scopes: Iterable[Mapping[str, object]]) -> object:
    """The candidate as the function's return type, or else as the class of its name in one of the scopes."""
    form, data = notes_on(candidate), as_given(candidate)
    if form.keys() - {"version"} and "type" not in form:
        return data
    name = form.get("type", "")
    kinds = [annotation, *(scope.get(name) for scope in scopes if not form.get("nested"))]
    for kind in kinds if not form.get("opaque") else ():
        for spelling in _spellings(candidate, data):
            with suppress(Exception):
                value = msgspec.convert(spelling, kind, str_keys=True, dec_hook=_construct)
                # A new field may take its default. Any other change would edit the winner.
                if name in ("", type(value).__name__) and _holds(as_data(value, {}), data):
                    return value
    if not name:
        return data
    raise KbestError(
        f"the winner is a {name} from an earlier call, and cannot be made again from what the session holds."
        " Give the function a return annotation that fits it, or read it with open_session()."
    )


def _spellings(candidate: Candidate, data: Any) -> Iterator[Any]:
    """The data, then the data with a hand-added candidate's quotes as a field that a class may need."""
    yield data
    if isinstance(data, dict) and candidate.quotes:
        yield data | {"quote": candidate.quotes[0]}
        yield data | {"quotes": list(candidate.quotes)}


def _holds(value: Any, data: Any) -> bool:
    """Whether plain data has all of `data` unchanged, with perhaps more fields."""
    if isinstance(value, dict) and isinstance(data, dict):
        return all(name in value and _holds(value[name], item) for name, item in data.items())
    if isinstance(value, list) and isinstance(data, list):
        return len(value) == len(data) and all(map(_holds, value, data))
    if type(value) is float and type(data) is int:
        return value == data
    return json.dumps(value) == json.dumps(data)


def _construct(kind: Any, data: Any) -> Any:
    if hasattr(kind, "model_validate_json"):
        return kind.model_validate_json(json.dumps(data))
    if issubclass(kind, PurePath | str | int | float):
        return kind(data)
    raise NotImplementedError
