"""Tells the summary which key of a file became which field."""

from kbest_tui.intake.options import CANDIDATE_FIELDS, TASK_FIELDS
from kbest_tui.intake.paths import keys_in
from kbest_tui.intake.source import Source
from kbest_tui.intake.summary import HINTS_LEFT_OUT, ImportSummary, listed
from kbest_tui.intake.vocabulary import folded, role_of

_FIELDS = (*TASK_FIELDS, "candidates", *CANDIDATE_FIELDS, "labels", "gold")


def describe(source: Source, summary: ImportSummary) -> None:
    """Note the file's format, the keys that are read, and those that are left out."""
    mapping, row = source.mapping, source.first_row
    summary.read(source.file.name, mapping.name)
    if mapping.flatten or "resolved" in mapping.paths:
        return
    present = set(map(folded, row))
    for field in filter(mapping.paths.__contains__, _FIELDS):
        if keys := [key for key in keys_in(mapping.paths[field]) if folded(key) in present]:
            summary.detail("Fields", f"{field} from {listed(keys, 6).replace(', ', ' + ')}")
    for key in mapping.unread(row):
        if role_of(key) == "hint" and key not in mapping.asides:
            summary.detail(HINTS_LEFT_OUT, key)
