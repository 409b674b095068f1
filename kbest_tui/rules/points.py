"""The points on which a set's panes can differ, in the one form that questions are made from."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from kbest_tui.model.blind import Pane
from kbest_tui.model.questions import InputOrigin, OutputTable, QuestionKind
from kbest_tui.model.values import Node


class Point(NamedTuple):
    """A field, an input or a test, with the value that each pane has there."""

    kind: QuestionKind
    input: str
    values: Sequence[str]
    given: Sequence[int]
    """For each pane, an index into `values`, or `UNKNOWN`."""
    detail: str = ""
    nodes: Sequence[Node | None] = ()
    """For each pane, what it has at a field."""
    origin: InputOrigin = "given"
    family: str = ""
    failures: tuple[int, ...] = ()
    """The indexes of the values that stand for the lack of one."""


def table_points(table: OutputTable, panes: Sequence[Pane]) -> Iterator[Point]:
    """A point for each row of the table."""
    for row in table.with_columns(tuple(pane.keys[0] for pane in panes)).rows:
        yield Point(
            table.kind,
            row.input,
            row.outputs,
            row.given,
            row.detail,
            origin=row.origin,
            family=row.family,
            failures=row.failures,
        )
