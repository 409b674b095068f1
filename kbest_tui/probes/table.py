"""Turns the candidates' outputs into the rows of the table that a session stores."""

import json
import re
from collections import Counter
from collections.abc import Hashable, Iterable, Sequence

import msgspec

from kbest_tui.model.questions import UNKNOWN, Flaw, InputOrigin, OutputRow
from kbest_tui.probes.outputs import NO_VALUES

_MOST_ALIKE = 3
"""Inputs that divide the candidates in the same way are spares, for when the reviewer skips one."""
_TEXT_OR_DECIMAL = re.compile(r"""\n.*|'[^']*'|"[^"]*"|(?<!\d)(-?\d+\.\d+(?:e-\d+)?)""", re.S)


class Findings(msgspec.Struct, frozen=True):
    """What a probe learnt about one set."""

    rows: list[OutputRow]
    flaws: list[tuple[int, Flaw]] = []
    """Each after the position of its candidate."""


def read_findings(written: bytes) -> Findings:
    """What the Python probe's process wrote. The standard decoder takes lone surrogates."""
    return msgspec.convert(json.loads(written), Findings)


def output_row(
    text: str, outputs: Sequence[str | None], origin: InputOrigin = "given", family: str = ""
) -> OutputRow:
    """The row for one input, given each candidate's output, or None for one that could not be tried."""
    distinct = sorted({output for output in outputs if output is not None})
    indexes = {output: index for index, output in enumerate(distinct)}
    failures = tuple(index for output, index in indexes.items() if output in NO_VALUES)
    given = tuple(UNKNOWN if output is None else indexes[output] for output in outputs)
    return OutputRow(text, tuple(map(str, distinct)), given, origin=origin, family=family, failures=failures)


def worth_keeping(all_rows: Sequence[OutputRow]) -> list[OutputRow]:
    """The rows of given inputs, and the shortest of the others for each way of dividing the candidates.

    Nobody can choose between 8.2 and 8.200000000000001, or 5 and 5.0, so such a row is a last resort.
    """
    rows = [row for row in all_rows if row.origin == "given" or len(row.outputs) > 1]
    rounded = {row.input: [_TEXT_OR_DECIMAL.sub(_rounded, output) for output in row.outputs] for row in rows}

    def has_near_twins(row: OutputRow) -> bool:
        return len(set(rounded[row.input])) < len(row.outputs)

    kept = set()
    alike: Counter[Hashable] = Counter()
    groups = (0,) * len(rows[0].given) if rows else ()
    for row in sorted(rows, key=lambda row: (row.origin != "given", has_near_twins(row), len(row.input))):
        division = _numbered(None if index == UNKNOWN else rounded[row.input][index] for index in row.given)
        finer = _numbered(zip(groups, division, strict=True))
        kind = (division, row.family, row.origin, len(row.failures))
        alike[kind] += 1
        is_spare = alike[kind] <= _MOST_ALIKE and not has_near_twins(row)
        if row.origin == "given" or is_spare or finer != groups:
            kept.add(row.input)
            groups = finer
    return [row for row in rows if row.input in kept]


def _rounded(found: re.Match[str]) -> str:
    """A number to twelve digits. Quoted or printed text stays as it is."""
    return f"{round(float(found[1]), 12):z.12g}" if found[1] else found[0]


def _numbered(values: Iterable[Hashable]) -> tuple[int, ...]:
    """For each value, its number among the distinct values in order of appearance."""
    numbers: dict[Hashable, int] = {}
    return tuple(numbers.setdefault(value, len(numbers)) for value in values)
