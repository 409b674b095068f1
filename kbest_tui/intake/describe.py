"""Which field of a file became what."""

from collections.abc import Sequence
from typing import Any

from kbest_tui.intake.files import File
from kbest_tui.intake.mapping import Format, items_of
from kbest_tui.intake.options import CANDIDATE_FIELDS, TASK_FIELDS
from kbest_tui.intake.paths import keys_in, search
from kbest_tui.intake.summary import ImportSummary
from kbest_tui.intake.vocabulary import folded

_TOLD = (*TASK_FIELDS, "candidates", *CANDIDATE_FIELDS, "labels", "gold")
_MADE_UP = {"key": "its key", "value": "its value", "parent": "its context"}


def describe(file: File, mapping: Format, sample: Sequence[Any], account: ImportSummary) -> None:
    account.read(file.name, mapping.name)
    row, paths = mapping.first_row(sample), mapping.paths
    if not row or "resolved" in paths:
        return
    items = items_of(search(paths["candidates"], row)) if "candidates" in paths else []
    present = {folded(key) for scope in (row, *items[:1]) for key in scope}
    by_column = mapping.origin == "rows" and paths.get("candidates", "").startswith(("[", "{"))
    for field in filter(paths.__contains__, _TOLD):
        keys = [key for key in keys_in(paths[field]) if folded(key) in present]
        keys = [key for key in keys if key not in _MADE_UP] or keys
        if by_column and field == "candidates":
            account.name("Fields", "candidates from a column each")
            for key in keys:
                account.name("Columns read", key, private=True)
        elif keys and field != "language" and not (by_column and keys == [field]):
            account.name("Fields", f"{field} from {' and '.join(_MADE_UP.get(key, key) for key in keys[:2])}")
    used = {folded(key) for path in paths.values() for key in keys_in(path)}
    for key in row:
        if folded(key) not in used and key not in _MADE_UP:
            account.name("Keys not read", key, private=True)
