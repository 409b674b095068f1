"""A format is a mapping from kbest's fields to paths in a record. This applies one."""

import re
import tomllib
from collections.abc import Iterator, Sequence
from functools import cache, cached_property
from importlib.resources import files
from typing import Any

import msgspec
from msgspec import Struct

from kbest_tui.intake import values
from kbest_tui.intake.options import CONTENT, TASK_FIELDS
from kbest_tui.intake.paths import as_text, entries, search
from kbest_tui.intake.values import InputError

_WHOLE = re.compile(r"^(\d+)\.0$")
_ONE_EACH = ("id", "author", "answer", "score")


class Format(Struct, frozen=True, forbid_unknown_fields=True, dict=True):
    name: str
    paths: dict[str, str]
    when: str = ""
    origin: str = ""
    joins: bool = True
    """Whether rows with the same brief are one set."""
    mapped: tuple[str, ...] = ()
    """The fields that --map set."""

    @property
    def has_outputs(self) -> bool:
        return bool(self._kind)

    @cached_property
    def _kind(self) -> str:
        return next((field for field in CONTENT if field in self.paths), "")

    def rows(self, record: Any) -> list[Any]:
        if "rows" not in self.paths:
            return [record]
        rows = search(self.paths["rows"], record)
        return rows if isinstance(rows, list) else entries(rows)

    def first_row(self, records: Sequence[Any]) -> dict[str, Any]:
        rows = self.rows(records[0]) if records else []
        return rows[0] if rows and isinstance(rows[0], dict) else {}

    def task(self, row: Any) -> dict[str, Any]:
        """What the row says of its set."""
        if not isinstance(row, dict | list):
            raise InputError(f"found {values.kind_of(row)}, not a row. Remove it.")
        task = {}
        for field in (*TASK_FIELDS, "gold"):
            if field in self.paths and (value := search(self.paths[field], row)) not in (None, ""):
                task[field] = value if field in ("meta", "gold") else as_text(value)
        if "set" in task:
            # A spreadsheet writes the id 12 as 12.0.
            task["set"] = values.name(_WHOLE.sub(r"\1", task["set"].strip()), "set")
        return task

    def labels(self, scope: Any) -> dict[str, Any]:
        labels = search(self.paths["labels"], scope) if "labels" in self.paths else None
        return {name: label for name, label in (labels or {}).items() if label not in (None, "")}

    def candidates(self, row: Any) -> Iterator[dict[str, Any]]:
        """In the native shape, but for `labels` and `failed`."""
        if "candidates" not in self.paths:
            yield self._candidate(row)
            return
        items = items_of(search(self.paths["candidates"], row)) or [{"value": None}]
        for position, item in enumerate(items):
            candidate = self._candidate(scope_of(row, item), bare=item.keys() <= {"key", "value"})
            candidate["meta"] = item.get("meta")
            for part, names in ((candidate, _ONE_EACH), (candidate["labels"], list(candidate["labels"]))):
                for name in names:
                    if isinstance(parallel := part.get(name), list):
                        if len(parallel) != len(items):
                            raise InputError(
                                f"`{name}` has {len(parallel)} values. Give one for each candidate."
                            )
                        part[name] = parallel[position]
            yield candidate

    def _candidate(self, scope: Any, bare: bool = False) -> dict[str, Any]:
        candidate = {
            field: value
            for field in (*CONTENT, *_ONE_EACH, "quotes", "checks", "failed")
            if field in self.paths and (value := search(self.paths[field], scope)) not in (None, "")
        }
        if candidate.keys().isdisjoint(CONTENT):
            candidate[self._kind] = scope["value"] if bare else None
        for field in ("text", "patch"):
            if field in candidate:
                candidate[field] = as_text(candidate[field])
        return candidate | {"labels": self.labels(scope)}


def items_of(found: Any) -> list[dict[str, Any]]:
    """Candidates as objects. One that is not is its `value`, and one in an object has its `key`."""
    if isinstance(found, dict):
        return entries(found)
    found = found if isinstance(found, list) else [] if found is None else [found]
    return [item if isinstance(item, dict) and item else {"value": item} for item in found]


def scope_of(row: Any, item: dict[str, Any]) -> dict[str, Any]:
    """A candidate's paths see its own keys, and then its row's, apart from those that a set has too."""
    shared = {key: value for key, value in row.items() if key != "id"} if isinstance(row, dict) else {}
    return shared | item


def recognised(record: Any) -> Format | None:
    for known in _formats():
        try:
            if search(known.when, record):
                return known
        except InputError:
            continue
    return None


@cache
def _formats() -> list[Format]:
    text = files(__package__).joinpath("formats.toml").read_text(encoding="utf-8")
    return msgspec.convert(tomllib.loads(text)["format"], list[Format])
