"""Lists the files that a command line names."""

import os
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from kbest_tui.intake.files import File
from kbest_tui.intake.records import WORKBOOKS
from kbest_tui.model.errors import KbestError

_OTHER_SHEETS = (".xls", ".xlsb", ".ods", ".numbers")
_HIDDEN = (".", "__pycache__", "~$")
"""How the names start that are not read in a folder. ~$ marks the lock file of an open workbook."""


class Input(NamedTuple):
    """A file to read."""

    file: File
    below: tuple[str, ...] = ()
    """The folders and the stem that lead to it from a named folder. Empty if it was named itself."""


def listed_inputs(names: Sequence[str]) -> list[Input]:
    """Each file that is named or is in a named folder, once. A workbook gives each of its sheets."""
    found: dict[str, Input] = {}
    for name in names:
        for each in _files(name):
            found.setdefault(os.path.realpath(each.file.path), each)
    return [sheet for each in found.values() for sheet in _sheets(each)]


def _files(name: str) -> Iterator[Input]:
    try:
        if name == "-" or not Path(name).is_dir():
            if (file := File(name)).suffix in _OTHER_SHEETS:
                raise KbestError(f"{name}: kbest does not read {file.suffix} files. Save it as .xlsx or CSV.")
            yield Input(file)
            return
        for folder, folders, names in os.walk(name, onerror=_fail):
            folders[:] = sorted(sub for sub in folders if not sub.startswith(_HIDDEN))
            for path in [Path(folder, each) for each in sorted(names) if not each.startswith(_HIDDEN)]:
                if path.is_file():
                    yield Input(File(str(path)), (*path.parent.relative_to(name).parts, path.stem))
    except OSError as error:
        raise KbestError(f"{error.filename or name}: cannot be read: {error.strerror}.") from None


def _sheets(given: Input) -> list[Input]:
    """A workbook of several sheets is read as a folder of tables is."""
    if given.file.suffix not in WORKBOOKS or given.file.piped:
        return [given]
    from kbest_tui.intake.readers.workbook import sheets

    tables = sheets(given.file)
    if len(tables) == 1:
        return [Input(tables[0], given.below)]
    return [Input(sheet, (*given.below, sheet.path.name)) for sheet in tables]


def _fail(error: OSError) -> None:
    raise error
