"""The schema oracle: the JSON, fenced or bare, fits a JSON Schema."""

import json
from functools import cache
from pathlib import Path
from typing import Any
from urllib.parse import unquote, urlsplit

from jsonschema import Draft202012Validator, SchemaError
from jsonschema.exceptions import best_match
from jsonschema.validators import validator_for
from msgspec.structs import replace
from referencing import Registry, Resource
from referencing.exceptions import Unresolvable
from referencing.jsonschema import DRAFT202012

from kbest_tui.model.candidates import Content
from kbest_tui.model.encoding import to_json
from kbest_tui.model.errors import KbestError
from kbest_tui.model.verdicts import RULE_VERSION, Verdict
from kbest_tui.text.structured import read_json


class Schema:
    def __init__(self, file: Path) -> None:
        self._file = file
        try:
            schema = json.loads(file.read_bytes())
            known = isinstance(schema, dict) and isinstance(schema.get("$schema"), str)
            kind = validator_for(schema, Draft202012Validator) if known else Draft202012Validator
            kind.check_schema(schema)
        except ValueError as error:
            raise KbestError(f"{file} is not JSON: {error}") from error
        except SchemaError as error:
            raise KbestError(f"{file} is not a JSON Schema: {error.json_path}: {error.message}") from error
        registry: Registry[Any] = Registry(retrieve=cache(self._beside))  # type: ignore[call-arg]
        self._validator = kind(schema, registry=registry, format_checker=kind.FORMAT_CHECKER)

    def _beside(self, uri: str) -> Resource[Any]:
        if urlsplit(uri).scheme or urlsplit(uri).netloc:
            raise LookupError(uri)
        return Resource.from_contents(
            json.loads((self._file.parent / unquote(uri)).read_bytes()), DRAFT202012
        )

    def check(self, content: Content) -> Verdict:
        return replace(self._verdict(content), rule_version=RULE_VERSION)

    def _verdict(self, content: Content) -> Verdict:
        try:
            value = content.fields if content.text is None else _json_or_fields(content.text, content.fields)
            if content.patch is not None:
                return Verdict("fail", "a patch is not JSON")
            # NaN is no JSON, and would slip through every bound.
            json.loads(to_json(value), parse_constant=_refuse)
            fault = best_match(self._validator.iter_errors(value))
        except (ValueError, OverflowError) as error:
            return Verdict("fail", str(error))
        except RecursionError:
            return Verdict("error", "the schema refers to itself without end")
        except Unresolvable as error:
            raise KbestError(
                f"{self._file} refers to {error.ref}, which kbest cannot find. It fetches nothing:"
                " save that schema beside this one, and refer to it by its file name."
            ) from error
        if fault is None:
            return Verdict("pass", "fits the schema")
        place = fault.json_path.removeprefix("$").removeprefix(".")
        message = (
            fault.message if len(fault.message) < 300 else f"{fault.message[:100]}…{fault.message[-150:]}"
        )
        return Verdict("fail", f"{place[:200]}: {message}" if place else message)


def _json_or_fields(text: str, fields: dict[str, Any] | None) -> Any:
    try:
        return read_json(text)
    except ValueError:
        if fields is None:
            raise
        return fields  # They were read from YAML.


def _refuse(constant: str) -> None:
    raise ValueError(f"not valid JSON: {constant} is not a number")
