"""Maps rows in no known format by their columns' names and the user's --map, or refuses them."""

from collections.abc import Sequence
from typing import Any

from msgspec.structs import replace

from kbest_tui.intake import vocabulary as words
from kbest_tui.intake.chat import turns_of
from kbest_tui.intake.columns import Columns
from kbest_tui.intake.mapping import Format, items_of, scope_of
from kbest_tui.intake.nested import output_paths
from kbest_tui.intake.options import CONTENT, TASK_FIELDS
from kbest_tui.intake.outputs import output_column, several_outputs
from kbest_tui.intake.paths import finds, keys_in, search
from kbest_tui.intake.records import SAMPLE
from kbest_tui.intake.summary import listed
from kbest_tui.intake.task_columns import options_path, task_paths
from kbest_tui.intake.unclear import Maps, Unclear
from kbest_tui.intake.vocabulary import folded

_OF_TASKS = ("rows", *TASK_FIELDS, "options", "gold", "resolved", "ran", "not_run", "rest", "requested")


def mapping_for(records: Sequence[Any], known: Format | None, maps: Maps, tasks: bool) -> Format:
    """The mapping for a file that starts with these records. A file of `tasks` gives no outputs.

    Each of the user's `maps` is taken where it finds something.
    """
    paths = dict(known.paths) if known else {}
    if "rows" in maps and any(finds(maps["rows"], record) for record in records):
        known, paths = None, {"rows": maps["rows"]}
    if known and not (maps or tasks):
        return _with_usual_labels(known, records)
    rows = [row for record in records for row in Format("", paths).rows(record)]
    columns = Columns(rows[:SAMPLE])
    asides = _asides(maps.get("meta", ""), columns)
    wanted = {
        f: columns.spelt(path) for f, path in maps.items() if f != "rows" and not (asides and f == "meta")
    }
    given = _found({f: path for f, path in wanted.items() if f in (*TASK_FIELDS, "candidates")}, columns.rows)
    if known and "candidates" in given:
        known, paths = None, {field: paths[field] for field in ("rows", *TASK_FIELDS) if field in paths}
    paths |= given
    spoken_for = {folded(key) for path in (*given.values(), *wanted.values()) for key in keys_in(path)}
    columns = columns.only(name for name in columns if columns.key(name) not in asides)
    if not known:
        paths = task_paths(columns.without(*spoken_for), paths, tasks) | paths
    if tasks:
        kept = _OF_TASKS if known and known.content else (*_OF_TASKS, "labels")
        paths = {field: path for field, path in paths.items() if field in kept}
        paths |= _labelled(_found({f: path for f, path in wanted.items() if f == "correct"}, columns.rows))
    else:
        paths = _with_outputs(paths, columns, wanted, infer=not known)
    if not known and "brief" in paths:
        paths |= options_path(columns.unused(paths.values()))
    mapped = tuple(
        field
        for field, path in (maps | wanted).items()
        if paths.get(field) == path
        or (field == "correct" and path in paths.get("labels", ""))
        or (field == "meta" and asides)
    )
    if known:
        found = replace(known, paths=paths, mapped=mapped, asides=asides)
        return found if tasks else _with_usual_labels(found, records)
    shape = "a row for each task" if "candidates" in paths else "a row for each output"
    return Format(
        shape if Format("", paths).content else "tasks", paths, origin="rows", mapped=mapped, asides=asides
    )


def _with_usual_labels(known: Format, records: Sequence[Any]) -> Format:
    """The format with a path for any column named like a label, if each of its records is one output."""
    if (
        known.flatten
        or not known.content
        or "correct" in known.mapped
        or known.paths.keys() & {"rows", "candidates"}
    ):
        return known
    return replace(known, paths=known.paths | _label_paths(Columns(records)))


def _asides(text: str, columns: Columns) -> tuple[str, ...]:
    """The columns that --map meta= names. One column of objects is the meta itself, and no aside."""
    names = columns.named(text)
    if len(names) == 1 and all(isinstance(value, dict) for value in columns.values(names[0])):
        return ()
    return tuple(columns.keys(names))


def _found(paths: Maps, scopes: Sequence[Any]) -> Maps:
    """The paths that find something in at least one of the scopes."""
    return {field: path for field, path in paths.items() if any(finds(path, scope) for scope in scopes)}


def _labelled(paths: Maps) -> Maps:
    """The paths with `correct` as a label, which --trust knows by its column's name."""
    if path := paths.pop("correct", None):
        paths["labels"] = f"{{{path if path.isidentifier() else 'correct'}: {path}}}"
    return paths


def _with_outputs(paths: Maps, columns: Columns, wanted: Maps, *, infer: bool) -> Maps:
    """The paths with those of the candidates: what the user `wanted` and, with `infer`, what names show."""
    wanted = {field: path for field, path in wanted.items() if field not in (*TASK_FIELDS, "candidates")}
    read = {folded(key) for path in (*paths.values(), *wanted.values()) for key in keys_in(path)}
    free = columns.without(*read)
    if infer and "candidates" not in paths and _found(wanted, columns.rows).keys().isdisjoint(CONTENT):
        paths = paths | several_outputs(free, paths)
    scopes, own = columns.rows, free
    if "candidates" in paths:
        pairs = [
            (row, item)
            for row in columns.rows
            for item in items_of(search(paths["candidates"], row))[:SAMPLE]
        ]
        scopes, own = [scope_of(row, item) for row, item in pairs], Columns(item for _, item in pairs)
    given = _labelled(_found(wanted, scopes))
    if not given.keys().isdisjoint(CONTENT):
        paths = {field: path for field, path in paths.items() if field not in CONTENT}
    paths = paths | given
    if not infer:
        return paths
    paths = _candidate_paths(paths, own.unused(given.values()), free) | paths
    if paths.keys().isdisjoint(CONTENT) and _are_answered(paths.get("brief", ""), columns):
        paths["text"] = paths.pop("brief")
    return paths


def _are_answered(path: str, columns: Columns) -> bool:
    """Whether the path leads to conversations that each end with a model's reply."""
    threads = [turns_of(search(path, row), "user") for row in columns.rows] if path else []
    return bool(threads) and all(turns and turns[-1].role == "assistant" for turns in threads)


def _candidate_paths(paths: Maps, own: Columns, row: Columns) -> Maps:
    """The paths of a candidate's fields, from its `own` columns and, if it is one of several, its row's."""
    several = "candidates" in paths
    names = own.first_named(words.CANDIDATE_NAMES)
    found = {field: own.path(name) for field, name in names.items()}
    if several:
        extra = own.first_named({"id": ("id",), "author": ("key",)})
        # What a row says once is not said of each of its candidates, unless it is their author.
        each = [name for name in words.AUTHOR_LISTS if name in row and _is_parallel(name, row, paths)]
        shared = row.first_named({"author": (*each, *words.CANDIDATE_NAMES["author"])})
        found = (
            {f: own.path(n) for f, n in extra.items()} | {f: row.path(n) for f, n in shared.items()} | found
        )
    if not paths.keys().isdisjoint(CONTENT):
        found = {field: path for field, path in found.items() if field not in CONTENT}
    else:
        found = _content_paths(paths, own.unused(found.values()), found) | found
        if not several and ("text" in found or "author" not in found) and found.get("patch") == "patch":
            del found["patch"]  # SWE-bench's name for the gold patch
    lists = row.only(name for name in row if any(isinstance(value, list) for value in row.values(name)))
    return found | _label_paths(lists, own)


def _is_parallel(name: str, columns: Columns, paths: Maps) -> bool:
    """Whether a column lists one value for each of a row's candidates."""
    pairs = [(row.get(columns.key(name)), search(paths["candidates"], row)) for row in columns.rows]
    return all(type(one) is type(other) is list and len(one) == len(other) for one, other in pairs)


def _content_paths(paths: Maps, own: Columns, found: Maps) -> Maps:
    several = "candidates" in paths
    if name := output_column(own, paths, by_a_model=several or "author" in found):
        answer = {"answer": own.path("answer")} if several and "answer" in own and name != "answer" else {}
        return output_paths(own, name) | answer
    if several and "value" in own:
        return {"patch" if folded(paths["candidates"]) == "patches" else "text": "value"}
    if several and found.keys().isdisjoint(CONTENT):
        texts = [name for name in own if own.has_words(name) and not words.GOLD.search(name)]
        proposals = [{"text": key} for key in own.keys(texts)]
        raise Unclear(f"cannot tell which of {listed(own.keys(own))} is a candidate's text.", proposals)
    return {}


def _label_paths(*sources: Columns) -> Maps:
    labels = {name: columns.path(name) for columns in sources for name in columns if name in words.LABELS}
    return (
        {"labels": "{" + ", ".join(f"{name}: {path}" for name, path in labels.items()) + "}"}
        if labels
        else {}
    )
