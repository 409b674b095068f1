"""A file of rows, with the mapping that reads them."""

from collections.abc import Iterator
from itertools import islice
from typing import Any

from kbest_tui.intake.columns import Columns
from kbest_tui.intake.files import File
from kbest_tui.intake.infer import mapping_for
from kbest_tui.intake.mapping import Format, Row, output_digest, recognised
from kbest_tui.intake.records import SAMPLE, Record
from kbest_tui.intake.unclear import Maps, Unclear
from kbest_tui.intake.values import InputError
from kbest_tui.intake.vocabulary import folded
from kbest_tui.model.errors import KbestError


class Source:
    """A file and its `mapping`, which is inferred again if a later row has keys that the first ones lack."""

    def __init__(self, file: File, sample: list[Any], maps: Maps, *, tasks: bool) -> None:
        self.file, self.sample = file, sample
        self.author_path = file.path
        """The path that names the author of rows that name none. A copy has its original's."""
        self._maps, self._tasks = maps, tasks
        known = recognised(sample)
        if known and known.flatten and "rows" not in maps:
            self.sample = [row for _, row in islice(known.file_rows(file), SAMPLE)] if maps else []
        self.mapping = self._inferred(file.name, self.sample, known, maps)

    @property
    def first_row(self) -> Row:
        """The first row, or an empty one if that is no object."""
        rows = self.mapping.rows(self.sample[0]) if self.sample else []
        return rows[0] if rows and isinstance(rows[0], dict) else {}

    @property
    def unread(self) -> Columns:
        """The columns of the first rows that no path names."""
        columns = Columns(self._first_rows())
        return columns.only(map(folded, self.mapping.unread(columns.keys(columns))))

    def rows(self) -> Iterator[Record]:
        """Each row, after its place. `mapping` is right for a row from the moment that it is yielded."""
        if self.mapping.when:
            yield from self.mapping.file_rows(self.file)
            return
        seen = [row for row in self._first_rows() if isinstance(row, dict)]
        keys = {key for row in seen for key in row}
        maps = {field: path for field, path in self._maps.items() if field != "rows"}
        for where, row in self.mapping.file_rows(self.file):
            if type(row) is dict and not keys.issuperset(row):
                keys.update(row)
                seen.insert(0, row)
                self.mapping = self._inferred(where, seen, None, maps)
            yield where, row

    def output_digests(self) -> set[str]:
        """A digest of each output in the whole file."""
        digests: set[str] = set()
        for where, row in self.rows():
            try:
                digests.update(map(output_digest, self.mapping.candidates(row)))
            except InputError as error:
                raise KbestError(f"{where}: {error}") from None
        return digests

    def _first_rows(self) -> list[Any]:
        return [row for record in self.sample for row in self.mapping.rows(record)][:SAMPLE]

    def _inferred(self, where: str, sample: list[Any], known: Format | None, maps: Maps) -> Format:
        try:
            return mapping_for(sample, known, maps, self._tasks)
        except Unclear as unclear:
            raise unclear.at(where, sample[0]) from None
        except InputError as error:
            raise KbestError(f"{where}: {error}") from None
