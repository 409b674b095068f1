"""A mapping for rows in no known format, from their columns' names and the user's --map."""

import re
import shlex
from collections.abc import Iterable, Sequence
from typing import Any

from msgspec.structs import replace

from kbest_tui.intake import vocabulary as words
from kbest_tui.intake.mapping import Format, items_of, scope_of
from kbest_tui.intake.options import CONTENT, TASK_FIELDS
from kbest_tui.intake.paths import finds, literal, quoted, search
from kbest_tui.intake.summary import listed
from kbest_tui.intake.values import InputError
from kbest_tui.intake.vocabulary import folded

Columns = dict[str, str]
"""Names as they are written, by their folded form."""

_NUMBERED = re.compile(rf"(?:{'|'.join((*words.OUTPUTS, *words.MAYBE_GOLD, 'sample'))})(_?\d+|_[a-z])")
_ABOUT_A_COLUMN = re.compile(
    r".+_\(?(score|reward|time|latency|tokens|cost|length|rating|rank|grade|verdict|status|error|confidence"
    r"|note|comment|feedback|review|critique|evaluation|judge?ment|pass|ok)s?\W*"
)
_MAYBE_ABOUT = re.compile(r".+_\(?(reasoning|thinking|thoughts|rationale|explanation|prompt)\W*")
"""Models have such names too, so these are asked about."""


def mapping_for(records: Sequence[Any], known: Format | None, maps: dict[str, str], tasks: bool) -> Format:
    """Each of the user's `maps` is taken where it finds something. A file of `tasks` gives no outputs."""
    paths = dict(known.paths) if known else {}
    if "rows" in maps and any(finds(maps["rows"], record) for record in records):
        known, paths = None, {"rows": maps["rows"]}
    rows = [row for record in records for row in Format("", paths).rows(record)][:100]
    columns = _columns(rows)
    wanted = {field: _spelt(path, columns) for field, path in maps.items() if field != "rows"}
    given = _found({f: path for f, path in wanted.items() if f in (*TASK_FIELDS, "candidates")}, rows)
    if known and "candidates" in given:
        known, paths = None, {field: paths[field] for field in ("rows", *TASK_FIELDS) if field in paths}
    paths |= given
    if not known:
        paths = _task_paths(rows, _unused(columns, [*paths.values(), *wanted.values()]), tasks) | paths
    if tasks:
        paths = {f: path for f, path in paths.items() if f in ("rows", *TASK_FIELDS, "gold", "resolved")} | (
            {"labels": paths["labels"]} if known and not known.has_outputs and "labels" in paths else {}
        )
        paths |= _labelled(_found({f: path for f, path in wanted.items() if f == "correct"}, rows))
    else:
        paths = _with_outputs(paths, rows, wanted, guess=not known)
    asked = maps | wanted
    mapped = tuple(
        f
        for f, path in asked.items()
        if paths.get(f) == path or (f == "correct" and path in paths.get("labels", ""))
    )
    if known:
        return replace(known, paths=paths, mapped=mapped)
    shape = "a row a task" if "candidates" in paths else "a row an output"
    return Format(shape if Format("", paths).has_outputs else "tasks", paths, origin="rows", mapped=mapped)


def only_tasks(records: Sequence[Any], mapping: Format) -> bool:
    unread = _unused(_columns(records), mapping.paths.values())
    return all(name in words.ASIDES or words.GIVEAWAY.search(name) for name in unread)


def no_outputs(records: Sequence[Any], known: Format | None) -> InputError:
    if known:
        return InputError(f"holds {known.name}, and no outputs. Name the files of outputs as well.")
    columns = list(_columns(records).values())
    if not columns:
        return InputError(
            'found no sets. Write {"candidates": ["...", "..."]}, or see `kbest help importing`.'
        )
    first = records[0] if isinstance(records[0], dict) else {}
    nested = [key for key, value in first.items() if isinstance(value, list) and _columns(value[:1])]
    hint = f" If the rows are in `{nested[0]}`, add --map rows={shlex.quote(nested[0])}." if nested else ""
    return InputError(
        f"found no `candidates`, and cannot tell which of these holds the outputs: {listed(columns)}. "
        f"Name one with --map text=KEY, or several with --map candidates=KEY,KEY.{hint} "
        "If it holds only tasks, give it to --tasks."
    )


def _columns(rows: Iterable[Any]) -> Columns:
    return {folded(key): key for row in rows if isinstance(row, dict) for key in row}


def _unused(columns: Columns, paths: Iterable[str]) -> Columns:
    used = set(paths)
    return {name: key for name, key in columns.items() if quoted(key) not in used}


def _spelt(path: str, columns: Columns) -> str:
    """Turns a column's name, or several with commas between, into JMESPath."""
    if folded(path) in columns:
        return quoted(columns[folded(path)])
    names = [folded(name) for name in path.split(",")]
    if len(names) > 1 and all(name in columns for name in names):
        return "{" + ", ".join(f"{quoted(columns[name])}: {quoted(columns[name])}" for name in names) + "}"
    return path


def _found(paths: dict[str, str], scopes: Sequence[Any]) -> dict[str, str]:
    return {field: path for field, path in paths.items() if any(finds(path, scope) for scope in scopes)}


def _labelled(paths: dict[str, str]) -> dict[str, str]:
    """--trust knows a mapped label by its column's name."""
    if path := paths.pop("correct", None):
        paths["labels"] = f"{{{path if path.isidentifier() else 'correct'}: {path}}}"
    return paths


def _pick(table: dict[str, tuple[str, ...]], columns: Columns) -> dict[str, str]:
    paths: dict[str, str] = {}
    for field, names in table.items():
        free = _unused(columns, paths.values())
        if name := next((name for name in names if name in free), None):
            paths[field] = quoted(free[name])
    return paths


def _task_paths(rows: Sequence[Any], columns: Columns, tasks: bool) -> dict[str, str]:
    table = words.TASK_NAMES | ({"brief": (*words.TASK_NAMES["brief"], "text")} if tasks else {})
    paths = _pick(table | ({"meta": ("meta",)} if "candidates" in columns else {}), columns)
    if not tasks and "brief" in paths and folded(paths.get("set", "")) in ("id", "idx", "uid"):
        ids, briefs = ({repr(search(paths[field], row)) for row in rows} for field in ("set", "brief"))
        if len(briefs) < len(ids) == len(rows) and any(name in columns for name in words.OUTPUTS):
            del paths["set"]  # it numbers the rows, not the tasks
    return paths


def _with_outputs(
    paths: dict[str, str], rows: Sequence[Any], wanted: dict[str, str], guess: bool
) -> dict[str, str]:
    wanted = {field: path for field, path in wanted.items() if field not in (*TASK_FIELDS, "candidates")}
    free = _unused(_columns(rows), paths.values())
    if guess and "candidates" not in paths and not any(field in CONTENT for field in _found(wanted, rows)):
        paths = paths | _several(rows, free, paths)
    scopes, own = rows, free
    if "candidates" in paths:
        pairs = [(row, item) for row in rows for item in items_of(search(paths["candidates"], row))[:100]]
        scopes, own = [scope_of(row, item) for row, item in pairs], _columns(item for _, item in pairs)
    given = _labelled(_found(wanted, scopes))
    if any(field in given for field in CONTENT):
        paths = {field: path for field, path in paths.items() if field not in CONTENT}
    paths = paths | given
    if guess:
        # What a row says once is not said of each of its candidates, unless it is their author.
        shared = {n: key for n, key in free.items() if n not in words.LABELS or _is_list(rows, key)}
        paths = _candidate_paths(paths, _unused(own, given.values()), shared) | paths
    elif not paths.keys() & {"rows", "candidates"} and "labels" not in given:
        paths |= _label_paths(own)
    return paths


def _several(rows: Sequence[Any], free: Columns, paths: dict[str, str]) -> dict[str, str]:
    """Where the candidates are, if a row holds more than one."""
    seen = {
        name: [row[key] for row in rows if isinstance(row, dict) and key in row] for name, key in free.items()
    }
    lists = [n for n in (*words.LISTS, *words.OUTPUTS) if any(_is_several(n, v) for v in seen.get(n, ()))]
    if lists:
        return {"candidates": _only(lists, free, "candidates")}
    if not paths.keys() & {"set", "brief"}:
        return {}
    names = [name for name in free if not words.GIVEAWAY.search(name) and name not in words.ASIDES]
    outputs = {*words.OUTPUTS, *words.MAYBE_GOLD, "patch"}
    if len(nested := [name for name in names if _columns(seen[name]).keys() & outputs]) > 1:
        return {"candidates": _spelt(",".join(nested), free)}
    if len(numbered := [name for name in names if _NUMBERED.fullmatch(name)]) > 1:
        return {"candidates": _side_by_side(numbered, free)}
    if any(name in free for name in (*words.OUTPUTS, "patch", "model_patch")):
        return {}
    rest = [n for n in names if n not in words.KNOWN and not _ABOUT_A_COLUMN.fullmatch(n)]
    rest = [name for name in rest if words.MODEL.search(name) or any(map(_is_prose, seen[name]))]
    if len(rest) > 1 and all(words.MODEL.search(n) and not _MAYBE_ABOUT.fullmatch(n) for n in rest):
        return {"candidates": _side_by_side(rest, free)}
    if len(rest) > 1 and "brief" in paths:
        choice = shlex.quote("candidates=" + ",".join(free[name] for name in rest))
        raise InputError(f"cannot tell which columns hold outputs. Add --map {choice}, less any that do not.")
    return {}


def _is_several(name: str, value: Any) -> bool:
    if isinstance(value, list):
        return name in words.LISTS or any(isinstance(item, str) for item in value)
    return isinstance(value, dict) and name in words.LISTS


def _is_list(rows: Sequence[Any], key: str) -> bool:
    return any(isinstance(search(quoted(key), row), list) for row in rows)


def _is_prose(value: Any) -> bool:
    return isinstance(value, str) and any(map(str.isalpha, value))


def _side_by_side(names: list[str], columns: Columns) -> str:
    """A column a candidate, with its author, label and score from columns such as model_a or gpt4_correct."""
    candidates = []
    for name in names:
        mark = numbered[1] if (numbered := _NUMBERED.fullmatch(name)) else f"_{name}"
        parts = {"text": quoted(columns[name]), "author": literal(columns[name])}
        for field in ("model", "score", *words.LABELS):
            if beside := columns.get(f"{name}_{field}") or columns.get(field + mark):
                parts["author" if field == "model" else field] = quoted(beside)
        candidates.append("{" + ", ".join(f"{field}: {path}" for field, path in parts.items()) + "}")
    return f"[{', '.join(candidates)}]"


def _only(names: list[str], columns: Columns, field: str) -> str:
    if len(names) > 1:
        keys = [columns[name] for name in names]
        raise InputError(
            f"the outputs could be any of {listed(keys)}. Name one with --map {field}=KEY, "
            f"or compare them with --map {shlex.quote('candidates=' + ','.join(keys))}."
        )
    return quoted(columns[names[0]])


def _candidate_paths(paths: dict[str, str], own: Columns, row: Columns) -> dict[str, str]:
    several = "candidates" in paths
    found = _pick(words.CANDIDATE_NAMES, row) if several else {}
    found = {f: path for f, path in found.items() if f == "author"} | _pick(words.CANDIDATE_NAMES, own)
    if several:
        found |= _pick({"id": ("id",)} | ({} if "author" in found else {"author": ("key",)}), own)
    if any(field in paths for field in CONTENT):
        found = {field: path for field, path in found.items() if field not in CONTENT}
    else:
        names = [name for name in words.OUTPUTS if name in own]
        if not names and (several or "author" in found):
            names = [name for name in words.MAYBE_GOLD if name in own]
        if names:
            found["text"] = _only(names, own, "text")
            if several and "answer" in own and names != ["answer"]:
                found["answer"] = quoted(own["answer"])
        elif several and "value" in own:
            found["patch" if folded(paths["candidates"]) == "patches" else "text"] = "value"
        elif several and not found.keys() & set(CONTENT):
            raise InputError(
                f"which of {listed(list(own.values()))} is a candidate's text? Add --map text=KEY."
            )
        if not several and ("text" in found or "author" not in found) and found.get("patch") == "patch":
            del found["patch"]  # SWE-bench's name for the gold patch
    return found | _label_paths(row | own)


def _label_paths(columns: Columns) -> dict[str, str]:
    labels = [f"{name}: {quoted(key)}" for name, key in columns.items() if name in words.LABELS]
    return {"labels": "{" + ", ".join(labels) + "}"} if labels else {}
