"""A returned Python value as a candidate, and a stored candidate as a Python value again."""

import copy
import hashlib
import json
import os
import pickle
import re
from collections.abc import Iterable, Mapping
from contextlib import suppress
from pathlib import PurePath
from typing import Any

import msgspec

from kbest_tui.model.calls import CALL, as_given, notes_on
from kbest_tui.model.candidates import Candidate
from kbest_tui.model.errors import KbestError

_QUOTE_KEYS = ("quotes", "quote")
_MAX_ARRAY = 10_000
_ADDRESS = re.compile(r" at 0x[0-9a-f]+")


class Returned:
    """A result as it was when the call gave it, whatever the check or a later call does to it."""

    def __init__(self, result: object, *, quoting: bool) -> None:
        self._result = self._copy = result
        self._quoting = quoting
        self.candidate = candidate_of(result, quoting=quoting)
        form = notes_on(self.candidate)
        if isinstance(result, dict | list) and "type" not in form:
            self._copy = as_given(self.candidate)  # Plain data has just been copied.
        elif not isinstance(result, str | int | float) and not form.get("opaque"):
            with suppress(Exception):
                self._copy = copy.deepcopy(result)

    @property
    def result(self) -> object:
        """The very object, unless it has changed."""
        if self._copy is self._result or _equal(self._result, self._copy):
            return self._result
        # Not every class can say whether it is equal.
        intact = candidate_of(self._result, quoting=self._quoting) == self.candidate
        return self._result if intact else self._copy


def candidate_of(result: object, *, quoting: bool) -> Candidate:
    """Its `meta` notes what it takes to undo this. Quotes are only fields until there is a source."""
    if type(result) is str:
        return Candidate(result)
    form: dict[str, Any] = {}
    data = as_data(result, form)
    if not _equal(result, data):
        form["type"] = type(result).__name__
        if type(result) in (dict, list, tuple, set) and not _equal([*result], data):  # type: ignore[misc]
            form["nested"] = True  # Its class does not say what is inside.
    quotes: list[str] = []
    rest = _without_quotes(data, quotes) if quoting else data
    if isinstance(rest, dict) or quotes:
        fields = rest if isinstance(rest, dict) else {"items": rest}
        if fields != data:
            form["whole"] = data
        return Candidate(
            fields=fields, quotes=tuple(dict.fromkeys(quotes)), meta={CALL: form} if form else {}
        )
    if isinstance(data, str):
        return Candidate(data, meta={CALL: form})
    return Candidate(json.dumps(data, indent=2, ensure_ascii=False), meta={CALL: form | {"json": True}})


def as_data(value: object, form: dict[str, Any]) -> Any:
    """Only what JSON can hold. `form` is marked `opaque` if some part could only be described."""

    def convert(part: Any) -> Any:
        if hasattr(part, "model_dump"):
            return part.model_dump(mode="json", by_alias=True, round_trip=True)
        if hasattr(part, "tolist") and getattr(part, "size", 0) in range(_MAX_ARRAY):
            return part.tolist()
        if isinstance(part, os.PathLike):
            return os.fsdecode(part)
        for kind in (str, int, float):
            if isinstance(part, kind):
                return kind(part)
        if isinstance(part, Mapping):
            return dict(part)
        form["opaque"] = True
        return _described(part)

    try:
        return json.loads(json.dumps(msgspec.to_builtins(value, str_keys=True, enc_hook=convert)))
    except Exception:  # noqa: BLE001 - a cycle, a tuple for a key, or whatever the user's classes raise
        form["opaque"] = True
        return _described(value)


def rebuilt(candidate: Candidate, annotation: object, names: Iterable[Mapping[str, object]]) -> object:
    """As the function's return type, or else as the class of that name in one of the scopes `names`."""
    form, data = notes_on(candidate), as_given(candidate)
    if form and "type" not in form:
        return data
    name = form.get("type", "")
    kinds = [annotation, *(scope.get(name) for scope in names if not form.get("nested"))]
    for kind in kinds if not form.get("opaque") else ():
        with suppress(Exception):
            value = msgspec.convert(data, kind, str_keys=True, dec_hook=_construct)
            # A conversion that fills in a default or drops a field would edit the winner.
            if name in ("", type(value).__name__) and _same(value, data):
                return value
    if not name:
        return data
    raise KbestError(
        f"the winner is a {name} from an earlier call, and cannot be made again from what the session holds."
        " Give the function a return annotation that fits it, or read it with open_session()."
    )


def _equal(value: object, data: object) -> bool:
    try:
        return type(value) is type(data) and value == data
    except Exception:  # noqa: BLE001 - an array will not say whether it is equal
        return False


def _same(value: object, data: object) -> bool:
    return json.dumps(as_data(value, {}), sort_keys=True) == json.dumps(data, sort_keys=True)


def _construct(kind: Any, data: Any) -> Any:
    if hasattr(kind, "model_validate_json"):
        return kind.model_validate_json(json.dumps(data))
    if issubclass(kind, PurePath | str | int | float):
        return kind(data)
    raise NotImplementedError


def _without_quotes(data: Any, quotes: list[str]) -> Any:
    """Moves them to `quotes` from any depth, since an extraction often has one for each item or field."""
    if isinstance(data, list):
        return [_without_quotes(item, quotes) for item in data]
    if not isinstance(data, dict):
        return data
    rest = {}
    for name, value in data.items():
        if name in _QUOTE_KEYS and _is_quotes(value):
            quotes += [value] if isinstance(value, str) else value or ()
        else:
            rest[name] = _without_quotes(value, quotes)
    return rest or data  # A quote that stands alone is the answer too.


def _is_quotes(value: object) -> bool:
    if isinstance(value, list):
        return all(isinstance(item, str) for item in value)
    return value is None or isinstance(value, str)


def _described(value: object) -> str:
    """A repr such as `<Response [200]>` hides what differs, so a digest of the state goes with it."""
    shown, state = f"<{type(value).__name__}>", f"{os.getpid()} {id(value)}".encode()
    with suppress(Exception):
        shown = _ADDRESS.sub("", repr(value))
    with suppress(Exception):
        state = pickle.dumps(value)
    return f"{shown} #{hashlib.sha256(state).hexdigest()[:12]}"
