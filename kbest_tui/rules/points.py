"""The points on which a set's panes can differ: their fields, and their outputs when run."""

from collections.abc import Hashable, Iterator, Sequence
from typing import Any, NamedTuple

from kbest_tui.model.blind import Pane
from kbest_tui.model.candidates import Content
from kbest_tui.model.questions import OutputTable, QuestionKind
from kbest_tui.rules.answers import value_key
from kbest_tui.text.fields import is_blank, leaves, spell

MISSING = "(missing)"
EMPTY = "(empty)"


class Point(NamedTuple):
    """A field, an input or a test, with the value that each pane has there."""

    kind: QuestionKind
    input: str
    values: Sequence[str]
    given: Sequence[int]
    """For each pane, an index into `values`, or `UNKNOWN`."""
    detail: str = ""
    quotes: Sequence[tuple[str, ...]] = ()
    """For each pane, its quotes for a field."""


def table_points(table: OutputTable, panes: Sequence[Pane]) -> Iterator[Point]:
    """A point for each row of the table, which must have a column for every pane."""
    column_of = {key: column for column, key in enumerate(table.keys)}
    columns = [column_of[pane.keys[0]] for pane in panes]
    for row in table.rows:
        yield Point(table.kind, row.input, row.outputs, [row.given[column] for column in columns], row.detail)


def field_points(panes: Sequence[Pane]) -> Iterator[Point]:
    """A point for the short answer and for each path, where the panes differ."""
    records = [_values_by_path(pane.content) for pane in panes]
    for path in dict.fromkeys(path for record in records for path in record):
        indexes: dict[Hashable, int] = {}
        values: list[str] = []
        given = []
        for record in records:
            key = value_key(record[path]) if path in record else None
            if key not in indexes:
                indexes[key] = len(values)
                values.append(_spelled(record[path]) if path in record else MISSING)
            given.append(indexes[key])
        if len(values) > 1:
            yield Point("field", path, values, given, quotes=[pane.content.quotes for pane in panes])


def _values_by_path(content: Content) -> dict[str, Any]:
    values = dict(leaves(content.fields or {}))
    return values if is_blank(content.answer) else {"answer": content.answer, **values}


def _spelled(value: Any) -> str:
    return EMPTY if isinstance(value, str) and is_blank(value) else spell(value)
