"""Refuses rows in which no outputs were found, and proposes the maps that might find them."""

from collections.abc import Iterator, Sequence
from typing import Any

from kbest_tui.intake import vocabulary as words
from kbest_tui.intake.column_kinds import could_be_answer, could_be_output
from kbest_tui.intake.columns import Columns, keyed_rows
from kbest_tui.intake.paths import quoted
from kbest_tui.intake.unclear import Maps, Unclear

_DEEPEST_ROWS = 3


def no_outputs(records: Sequence[Any], paths: Maps, unread: Columns) -> Unclear:
    """The refusal of rows in which no output was found."""
    if not unread.rows:
        return Unclear('found no sets. Write {"candidates": ["...", "..."]}.')
    problem = "cannot tell which key holds the outputs. A file of tasks alone goes to --tasks."
    is_document = len(records) == 1
    keyed = keyed_rows(unread.rows[0]) if is_document and not paths else []
    if keyed and any(map(str.isdigit, "".join(unread))):  # Keys with numbers in them are ids.
        return Unclear(problem, keyed)
    wrapped = (
        [{"rows": path} for path in _lists_of_rows(records[0])] if is_document and "rows" not in paths else []
    )
    if wrapped and paths.keys().isdisjoint(("set", "brief")):
        return Unclear("cannot tell which list holds the rows.", wrapped)
    return Unclear(problem, [*wrapped, *_column_proposals(paths, unread), *keyed])


def same_for_all(path: str, unread: Columns) -> Unclear | None:
    """The refusal of outputs that no two authors differ on, if another column could hold the real ones."""
    names = [name for name in unread if could_be_answer(unread, name)]
    if not names:
        return None
    names.sort(key=lambda name: not unread.has_words(name))
    return Unclear(
        f"`{path}` is the same for every author of each task, so it may be an input or the gold answer.",
        [*({"text": key} for key in unread.keys(names[:2])), {"text": path}],
    )


def might_hold_outputs(unread: Columns) -> bool:
    """Whether any of these columns could be a model's output."""
    return any(could_be_output(unread, name) and unread.values(name) for name in unread)


def _column_proposals(paths: Maps, unread: Columns) -> Iterator[Maps]:
    """The maps that take the outputs from some of the unread columns, the likeliest first."""
    lists = [name for name in unread if any(isinstance(value, list | dict) for value in unread.values(name))]
    if "brief" in paths or "set" in paths:
        sides = [name for name in lists if name in words.KNOWN] or lists
        if len(sides) == 2:
            yield {"candidates": f"[{', '.join(map(unread.path, sides))}][]"}
        yield from ({"candidates": key} for key in unread.keys(lists))
    texts = [name for name in unread if could_be_output(unread, name) and name not in lists]
    answers = [name for name in unread if could_be_answer(unread, name) and name not in lists]
    keys = unread.keys(list(filter(unread.has_words, texts)) or texts or answers)
    brief = {"brief": keys.pop(0)} if len(keys) > 1 and "brief" not in paths else {}
    if len(keys) > 1:
        yield brief | {"candidates": ",".join(keys)}
    yield from (brief | {"text": key} for key in reversed(keys))


def _lists_of_rows(value: Any, depth: int = _DEEPEST_ROWS) -> Iterator[str]:
    """The paths of the lists of objects within an object."""
    for key, item in value.items() if isinstance(value, dict) and depth else ():
        if isinstance(item, list) and item and isinstance(item[0], dict):
            yield quoted(key)
        yield from (f"{quoted(key)}.{path}" for path in _lists_of_rows(item, depth - 1))
