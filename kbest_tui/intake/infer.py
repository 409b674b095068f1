"""Maps rows in no known format by their columns' names and the user's --map, or refuses them."""

from collections.abc import Sequence
from typing import Any

from msgspec.structs import replace

from kbest_tui.intake import vocabulary as words
from kbest_tui.intake.chat import turns_of
from kbest_tui.intake.columns import Columns
from kbest_tui.intake.mapping import Format, items_of, scope_of
from kbest_tui.intake.nested import output_paths, refuse_brief_with_answer
from kbest_tui.intake.options import CONTENT, TASK_FIELDS
from kbest_tui.intake.outputs import output_column, several_outputs
from kbest_tui.intake.paths import finds, keys_in, literal, search
from kbest_tui.intake.records import SAMPLE
from kbest_tui.intake.summary import listed
from kbest_tui.intake.unclear import Maps, Unclear
from kbest_tui.intake.vocabulary import folded

_LINE_BREAK = literal("\n")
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
        paths = _task_paths(columns.only(n for n in columns if n not in spoken_for), paths, tasks) | paths
    if tasks:
        kept = _OF_TASKS if known and known.content else (*_OF_TASKS, "labels")
        paths = {field: path for field, path in paths.items() if field in kept}
        paths |= _labelled(_found({f: path for f, path in wanted.items() if f == "correct"}, columns.rows))
    else:
        paths = _with_outputs(paths, columns, wanted, infer=not known)
    if not known and "brief" in paths:
        paths |= _options_path(columns.unused(paths.values()))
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


def _options_path(columns: Columns) -> Maps:
    """The path of a multiple-choice question's options, which a reviewer needs beside its brief."""
    for name in ("choices", "options"):
        lists = columns.values(name) if name in columns else []
        if lists and all(isinstance(one, list) and set(map(type, one)) == {str} for one in lists):
            return {"options": f"concat({_LINE_BREAK}, {columns.path(name)})"}
    return {}


def _with_usual_labels(known: Format, records: Sequence[Any]) -> Format:
    """A known format that has an output a record also takes a label under any usual name."""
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
    return {field: path for field, path in paths.items() if any(finds(path, scope) for scope in scopes)}


def _labelled(paths: Maps) -> Maps:
    """The paths with `correct` as a label, which --trust knows by its column's name."""
    if path := paths.pop("correct", None):
        paths["labels"] = f"{{{path if path.isidentifier() else 'correct'}: {path}}}"
    return paths


def _first_named(table: dict[str, tuple[str, ...]], columns: Columns) -> dict[str, str]:
    """For each field in the table, the first of its names that is a column no earlier field took."""
    found: dict[str, str] = {}
    for field, names in table.items():
        if name := next((name for name in names if name in columns and name not in found.values()), None):
            found[field] = name
    return found


def _task_paths(columns: Columns, given: Maps, tasks: bool) -> Maps:
    table = {field: names for field, names in words.TASK_NAMES.items() if field not in given}
    contexts = columns.values("context") if "context" in columns else []
    if any(isinstance(value, list) and set(map(type, value)) == {int} for value in contexts):
        columns = columns.only(name for name in columns if name != "context")  # Ollama's tokens
    if "brief" in table:
        # A column of numbers named `prompt` holds the ids of prompts.
        names = (*table["brief"], "text") if tasks else table["brief"]
        table["brief"] = tuple(n for n in names if n in columns and not _is_numbered(columns, n, names))
        if any(turns_of(value, "user") for value in contexts):
            table["brief"] += ("context",)
    found = _first_named(table | ({"meta": ("meta",)} if "candidates" in columns else {}), columns)
    if brief := found.get("brief"):
        _refuse_columns_of_rows(columns, brief)
        refuse_brief_with_answer(columns, brief)
        if found.get("source") == "source" and _names_a_data_set(columns, brief):
            found = _first_named(table, columns.only(name for name in columns if name != "source"))
        if "source" not in found | given and (second := _second_brief(columns, brief, table["brief"])):
            found["source"] = second
    paths = {field: columns.path(name) for field, name in found.items()}
    if brief and brief in words.CHATS and columns.spells_lists(brief):
        paths["brief"] = f"from_json({paths['brief']})"
    return paths


def _is_numbered(columns: Columns, name: str, rivals: Sequence[str]) -> bool:
    """Whether a column holds only whole numbers, while another that might be the brief holds words."""
    others = [other for other in (*rivals, "text") if other != name and other in columns]
    return all(str(value).isdigit() for value in columns.values(name)) and any(map(columns.has_words, others))


def _names_a_data_set(columns: Columns, brief: str) -> bool:
    """Whether `source` holds names such as sharegpt, with no more of them than there are briefs."""
    if any(isinstance(value, list) for value in columns.values("source")):
        return not any(" " in str(name) for value in columns.values("source") for name in value)
    return not columns.has_prose("source") and 0 < columns.distinct("source") <= columns.distinct(brief)


def _second_brief(columns: Columns, brief: str, names: Sequence[str]) -> str:
    """Another column that is named like a brief, and says something that the brief does not."""
    for name in names:
        pairs = [(row.get(columns.key(name)), row.get(columns.key(brief))) for row in columns.rows]
        if columns.has_prose(name) and any(
            isinstance(one, str) and one.strip() not in str(other) for one, other in pairs
        ):
            return name
    return ""


def _refuse_columns_of_rows(columns: Columns, brief: str) -> None:
    """Refuse a table that is stored a column at a time, whose one record would pass for one task."""
    for value in columns.values(brief):
        listed_texts = isinstance(value, list) and len(value) > 1 and not turns_of(value, "user")
        if listed_texts or (isinstance(value, dict) and value and all(map(str.isdigit, value))):
            key = columns.key(brief)
            raise Unclear(f"`{key}` holds several values, not one brief.", [{"rows": "transposed(@)"}])


def _with_outputs(paths: Maps, columns: Columns, wanted: Maps, *, infer: bool) -> Maps:
    wanted = {field: path for field, path in wanted.items() if field not in (*TASK_FIELDS, "candidates")}
    read = {folded(key) for path in (*paths.values(), *wanted.values()) for key in keys_in(path)}
    free = columns.only(name for name in columns if name not in read)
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
    names = _first_named(words.CANDIDATE_NAMES, own)
    found = {field: own.path(name) for field, name in names.items()}
    if several:
        extra = _first_named({"id": ("id",), "author": ("key",)}, own)
        # What a row says once is not said of each of its candidates, unless it is their author.
        each = [name for name in words.AUTHOR_LISTS if name in row and _is_parallel(name, row, paths)]
        shared = _first_named({"author": (*each, *words.CANDIDATE_NAMES["author"])}, row)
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
