"""CSV and TSV as spreadsheets save them and people type them."""

import csv
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice

from kbest_tui.intake.files import File
from kbest_tui.intake.readers.tables import HEAD_ROWS, header_position, known_names, table_records
from kbest_tui.model.candidates import MAX_CONTENT_BYTES
from kbest_tui.model.errors import KbestError


def delimited_records(file: File) -> Iterator[tuple[str, dict[str, str]]]:
    """A record for each row under the header."""
    csv.field_size_limit(MAX_CONTENT_BYTES)
    head = list(islice(file.lines(newline=""), HEAD_ROWS))
    splits = {delimiter: _split(head, delimiter) for delimiter in ",\t;|"}
    delimiter = max(splits, key=lambda each: _fit(splits[each]))
    titles = header_position(splits[delimiter])
    names = splits[delimiter][titles][1:]
    spaced = bool(names) and all(name.startswith(" ") for name in names)
    rows = _rows(file, delimiter, spaced=spaced, crlf=all(line.endswith("\r\n") for line in head[:-1]))
    return table_records(islice(rows, titles, None), f"Put quotes around text that holds {delimiter!r}.")


def _split(lines: list[str], delimiter: str) -> list[list[str]]:
    rows: list[list[str]] = []
    with suppress(csv.Error):
        rows.extend(csv.reader(lines, delimiter=delimiter))
    return rows or [[]]


def _fit(rows: list[list[str]]) -> tuple[int, int, int]:
    """How well a delimiter split these rows: by known names, then by rows of even width, then by width."""
    header = rows[header_position(rows)]
    return known_names(header), sum(len(row) == len(header) > 1 for row in rows), len(header)


def _rows(file: File, delimiter: str, *, spaced: bool, crlf: bool) -> Iterator[tuple[str, list[str]]]:
    """Where every line so far ends in CRLF, those inside cells are the file's, and are read as LF."""

    def lines() -> Iterator[str]:
        nonlocal crlf
        for line in file.lines(newline=""):
            yield line
            crlf = crlf and line.endswith("\r\n")

    reader = csv.reader(lines(), delimiter=delimiter, skipinitialspace=spaced, strict=True)
    line = 1
    try:
        for cells in reader:
            if crlf and reader.line_num > line:
                cells = [cell.replace("\r\n", "\n") for cell in cells]
            yield f"{file.name}, line {line}", cells
            line = reader.line_num + 1
    except csv.Error as error:
        raise KbestError(
            f"{file.name}, line {line}: not valid CSV ({error}). "
            "Close each quote, and double those inside a cell."
        ) from None
