"""CSV and TSV as spreadsheets save them and people type them."""

import csv
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import islice
from typing import NamedTuple

from kbest_tui.intake.files import File
from kbest_tui.intake.vocabulary import KNOWN, folded
from kbest_tui.model.candidates import MAX_CONTENT_BYTES
from kbest_tui.model.errors import KbestError

_AFTER_LONE_CR = re.compile(r"(?<=\r)(?!\n)")
_HEAD_LINES = 200


class _Layout(NamedTuple):
    fit: tuple[int, int, int]
    delimiter: str
    titles: int = 0
    """How many rows stand above the header."""
    spaced: bool = False


def table_rows(file: File) -> Iterator[tuple[str, dict[str, str]]]:
    csv.field_size_limit(MAX_CONTENT_BYTES)
    head = list(islice(_lines(file), _HEAD_LINES))
    _, delimiter, titles, spaced = max(
        (_layout(head, delimiter) for delimiter in ",\t;|"), key=lambda layout: layout.fit
    )
    header: list[str] = []
    for line, cells in islice(_rows(file, delimiter, head, spaced), titles, None):
        where, names = f"{file.name}, line {line}", [cell.strip() for cell in cells]
        if not any(names) or names in (header, ["```"]):
            continue
        if not header:
            header = names
            if twice := [name for name in header if name and header.count(name) > 1]:
                raise KbestError(f"{where}: two columns are named `{twice[0]}`. Rename one.")
        elif any(names[len(header) :]):
            raise KbestError(
                f"{where}: more cells than columns. Put quotes around text that holds {delimiter!r}."
            )
        else:
            cells += [""] * (len(header) - len(cells))
            yield where, {name: cell for name, cell in zip(header, cells, strict=False) if name}


def _lines(file: File) -> Iterator[str]:
    for line in file.lines():
        yield from _AFTER_LONE_CR.split(line + "\n") if "\r" in line[:-1] else [line + "\n"]


def _rows(file: File, delimiter: str, head: list[str], spaced: bool) -> Iterator[tuple[int, list[str]]]:
    all_crlf = all(line.endswith("\r\n") for line in head[:-1])

    def watched() -> Iterator[str]:
        nonlocal all_crlf
        for line in _lines(file):
            yield line
            all_crlf &= line.endswith("\r\n")

    reader = csv.reader(watched(), delimiter=delimiter, skipinitialspace=spaced, strict=True)
    line = 1
    try:
        for cells in reader:
            # Where every line so far ends in CRLF, those inside cells are the file's and not the model's.
            yield line, [cell.replace("\r\n", "\n") for cell in cells] if all_crlf else cells
            line = reader.line_num + 1
    except csv.Error as error:
        raise KbestError(
            f"{file.name}, line {line}: not valid CSV ({error}). "
            "Close each quote, and double those inside a cell."
        ) from None


def _layout(head: Iterable[str], delimiter: str) -> _Layout:
    rows: list[list[str]] = []
    with suppress(csv.Error):
        rows.extend(csv.reader(head, delimiter=delimiter))
    filled = [sum(bool(cell.strip()) for cell in row) for row in rows]
    usual = sorted(filter(None, filled))
    width = usual[len(usual) // 2] if usual else 0
    wide = [index for index, count in enumerate(filled) if count >= max(width - 1, min(width, 2), 1)][:10]
    if not wide:
        return _Layout((0, 0, 0), delimiter)
    known = {index: sum(folded(cell) in KNOWN for cell in rows[index]) for index in wide}
    top = next((index for index in wide if known[index] and len(rows[index]) >= width), wide[0])
    even = sum(len(row) == len(rows[top]) > 1 for row in rows)
    spaced = len(rows[top]) > 1 and all(cell.startswith(" ") for cell in rows[top][1:])
    return _Layout((known[top], even, len(rows[top])), delimiter, top, spaced)
