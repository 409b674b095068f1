"""Holds rows in a temporary file, so that a join keeps only their places in memory."""

import os
import pickle
from typing import IO

from kbest_tui.intake.mapping import Row
from kbest_tui.intake.same_task import Part

Place = tuple[int, int]
"""The start and the size of a row in the file."""


class RowSpool:
    """A file to which all rows are written, and from which any are then read back."""

    def __init__(self, file: IO[bytes]) -> None:
        self._file = file
        self._size = 0

    def write(self, where: str, source: int, task: Row, candidates: list[Row]) -> Place:
        """Add the fields of one `Part`."""
        size = self._file.write(pickle.dumps((where, source, task, candidates), pickle.HIGHEST_PROTOCOL))
        self._size += size
        return self._size - size, size

    def finish_writing(self) -> None:
        """Make all the rows readable."""
        self._file.flush()

    def read(self, places: list[Place]) -> list[Part]:
        """The rows at these places."""
        descriptor = self._file.fileno()
        return [Part._make(pickle.loads(os.pread(descriptor, size, start))) for start, size in places]
