"""Turns each candidate's output on one input into a row of the table that a session stores."""

import json
from collections.abc import Sequence

import msgspec

from kbest_tui.model.questions import InputOrigin, OutputRow
from kbest_tui.probes.outputs import NO_VALUES


def read_rows(written: bytes) -> list[OutputRow]:
    """The rows that the Python probe's process wrote. The standard decoder takes lone surrogates."""
    return msgspec.convert(json.loads(written), list[OutputRow])


def output_row(
    text: str, outputs: Sequence[str], origin: InputOrigin = "given", family: str = ""
) -> OutputRow:
    """The row for one input, given each candidate's output."""
    indexes = {output: index for index, output in enumerate(sorted(set(outputs)))}
    failures = tuple(index for output, index in indexes.items() if output in NO_VALUES)
    given = tuple(indexes[output] for output in outputs)
    return OutputRow(text, tuple(map(str, indexes)), given, origin=origin, family=family, failures=failures)
