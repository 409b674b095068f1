"""Finds the columns that hold outputs, and refuses a table in which an unread column might hold one."""

import re
from collections.abc import Iterator, Sequence
from typing import Any

from kbest_tui.intake import vocabulary as words
from kbest_tui.intake.chat import turns_of
from kbest_tui.intake.columns import Columns, keyed_rows
from kbest_tui.intake.paths import literal, quoted
from kbest_tui.intake.summary import listed
from kbest_tui.intake.unclear import Maps, Unclear
from kbest_tui.intake.values import InputError, truth
from kbest_tui.intake.vocabulary import role_of
from kbest_tui.model.candidates import MAX_CANDIDATES

_OUTPUT_WORDS = "|".join((*words.OUTPUTS, *words.MAYBE_GOLD, "sample", "result"))
_NUMBERED = re.compile(rf"(?:{_OUTPUT_WORDS})(_?\d+|_[a-z])")
_NAMED_AS_OUTPUT = re.compile(r"(^|_)(output|response|completion|generation|prediction|reply)(_|\d|$)")
_ABOUT_A_COLUMN = re.compile(
    r".+[_(](score|reward|time|latency|tokens|cost|length|rating|rank|grade|verdict|status|error|confidence"
    r"|note|comment|feedback|review|critique|evaluation|eval|judge|judge?ment|pass|ok|id|model|format|type"
    r"|version|provider|ms|seconds|finish_reason)s?\W*"
)
_MAYBE_ABOUT = re.compile(r".+[_(](reasoning|thinking|thoughts|rationale|explanation|prompt)\W*")
"""Models have such names too, so these are asked about."""
_NAMED_FOR_A_MEASURE = re.compile(
    r"(^|_)(is|has|acc|accuracy|bleu|rouge\w*|f1|em|similarity|relevance|quality|words|chars|count|len)(_|$)"
)
_BESIDE = ("model", "score", "finish_reason", *words.LABELS)
_VAGUE = ("text", "content")
"""Names that inputs have as often as outputs."""
_DEEPEST_ROWS = 3


def several_outputs(free: Columns, paths: Maps) -> Maps:
    """The path of the candidates, if a row holds more than one. `free` are the columns that no path reads."""
    if lists := [name for name in (*words.LISTS, *words.OUTPUTS) if name in free and _is_several(free, name)]:
        if len(lists) > 1:
            raise _which_of(free, lists, "candidates")
        _refuse_rivals(free, [], _named_as_outputs(free, lists), [{"candidates": free.key(lists[0])}], lists)
        _refuse_wrapped_rows(free, lists[0])
        return {"candidates": free.path(lists[0])}
    named = [name for name in (*words.LISTS, *words.OUTPUTS) if name in free]
    if len(named) == 1 and named[0] in words.LISTS and free.spells_lists(named[0]):
        _refuse_rivals(free, named, _named_as_outputs(free, named))
        return {"candidates": f"from_json({free.path(named[0])})"}
    names = [name for name in free if _could_be_output(free, name)]
    outputs = {*words.OUTPUTS, *words.MAYBE_GOLD, "patch"}
    placed = not paths.keys().isdisjoint(("set", "brief"))
    objects = [name for name in names if not outputs.isdisjoint(Columns(free.values(name)))]
    if placed and len(objects) > 1:
        _refuse_rivals(free, objects, [name for name in names if _is_suspect(free, name)])
        return {"candidates": free.spelt(",".join(objects))}
    if (
        len(numbered := [name for name in free if _NUMBERED.fullmatch(name) and not _are_labels(free, name)])
        > 1
    ):
        return _numbered(free, numbered, names, paths)
    if not placed or any(n in free for n in (*words.OUTPUTS, "patch", "model_patch")):
        return {}
    if (
        len(
            models := [
                name for name in names if words.MODEL.search(name) and not _MAYBE_ABOUT.fullmatch(name)
            ]
        )
        > 1
    ):
        _refuse_rivals(free, models, names)
        return {"candidates": _side_by_side(models, free)}
    return {}


def output_column(own: Columns, paths: Maps, *, by_a_model: bool) -> str:
    """The one column that holds an output, if any does. `answer` does only if it is `by_a_model`."""
    names = [name for name in words.OUTPUTS if name in own]
    if not names and by_a_model:
        names = [name for name in words.MAYBE_GOLD if name in own]
    if not names:
        return ""
    rivals = _named_as_outputs(own, names)
    if names[0] in words.MAYBE_GOLD and "candidates" not in paths:
        likelier = [name for name in own if words.PREDICTION.search(name) and _could_be_answer(own, name)]
        if likelier:
            raise _which_of(own, list(dict.fromkeys(likelier + rivals + names)), "text")
    if names[0] in _VAGUE and not ("candidates" in paths or "brief" in paths):
        rivals += [name for name in own if _could_be_output(own, name) and own.has_prose(name)]
    if len(names := list(dict.fromkeys(names + rivals))) > 1:
        raise _which_of(own, names, "text", together="candidates" not in paths, asked="brief" in paths)
    return names[0]


def no_outputs(records: Sequence[Any], paths: Maps, unread: Columns) -> Unclear:
    """The refusal of rows in which no output was found."""
    if not unread.rows:
        return Unclear('found no sets. Write {"candidates": ["...", "..."]}.')
    proposals = [
        {"rows": path} for path in _lists_of_rows(records[0]) if "rows" not in paths and len(records) == 1
    ]
    keyed = keyed_rows(unread.rows[0]) if len(records) == 1 and not paths else []
    if keyed and any(map(str.isdigit, "".join(unread))):
        proposals = []
    if proposals and paths.keys().isdisjoint(("set", "brief")):
        return Unclear("cannot tell which list holds the rows.", proposals)
    lists = [name for name in unread if any(isinstance(value, list | dict) for value in unread.values(name))]
    if "brief" in paths or "set" in paths:
        if len(sides := [name for name in lists if name in words.KNOWN] or lists) == 2:
            proposals.append({"candidates": f"[{', '.join(map(unread.path, sides))}][]"})
        proposals += [{"candidates": key} for key in unread.keys(lists)]
    texts = [name for name in unread if _could_be_output(unread, name) and name not in lists]
    answers = [name for name in unread if _could_be_answer(unread, name) and name not in lists]
    texts = unread.keys(list(filter(unread.has_words, texts)) or texts or answers)
    brief = {"brief": texts.pop(0)} if len(texts) > 1 and "brief" not in paths else {}
    if len(texts) > 1:
        proposals.append(brief | {"candidates": ",".join(texts)})
    proposals += [brief | {"text": key} for key in reversed(texts)]
    if keyed:
        proposals = keyed if any(map(str.isdigit, "".join(unread))) else proposals + keyed
    return Unclear(
        "cannot tell which key holds the outputs. A file of tasks alone goes to --tasks.", proposals
    )


def same_for_all(path: str, unread: Columns) -> Unclear | None:
    """The refusal of outputs that no two authors differ on, if another column could hold the real ones."""
    names = [name for name in unread if _could_be_answer(unread, name)]
    if not names:
        return None
    names.sort(key=lambda name: not unread.has_words(name))
    return Unclear(
        f"`{path}` is the same for every author of each task, so it may be an input or the gold answer.",
        [*({"text": key} for key in unread.keys(names[:2])), {"text": path}],
    )


def might_hold_outputs(unread: Columns) -> bool:
    """Whether any of these columns could be a model's output."""
    return any(_could_be_output(unread, name) and unread.values(name) for name in unread)


def _could_be_answer(columns: Columns, name: str) -> bool:
    """Whether a column could hold an output at all, even under a name that gold answers or measures have."""
    values = columns.values(name)
    if not values or words.GOLD.search(name) or _ABOUT_A_COLUMN.fullmatch(name) or _are_labels(columns, name):
        return False
    return role_of(name) in ("unknown", "hint") or (role_of(name) == "measure" and columns.has_prose(name))


def _could_be_output(columns: Columns, name: str) -> bool:
    """Whether a column's name could be an output's. A model's name could, unless it is on a label."""
    if (
        (name in words.KNOWN and name != "text")
        or name in words.INSTRUCTIONS
        or name.startswith("unnamed:_0")
    ):
        return False
    if (
        _ABOUT_A_COLUMN.fullmatch(name)
        or words.GOLD.search(name)
        or re.fullmatch(r"model(_?\d+|_[a-z])", name)
        or _measures_another(columns, name)
    ):
        return False
    if words.FAMILY.search(name):
        stem = name.rpartition("_")[0]
        return not (_are_labels(columns, name) and any(o != name and o.startswith(stem) for o in columns))
    is_someones_answer = name.endswith(("_answer", "_solution")) and not words.GIVEAWAY.search(name)
    return role_of(name) == "unknown" or is_someones_answer


def _measures_another(columns: Columns, name: str) -> bool:
    """Whether a column of figures is named after one of prose, as gpt4_bleu is after gpt4_response."""
    if not (_NAMED_FOR_A_MEASURE.search(name) and columns.has_only_figures(name)):
        return False
    stems = {other: re.sub(rf"_({_OUTPUT_WORDS})$", "", other) for other in columns}
    return any(f"_{stem}_" in f"_{name}" and columns.has_prose(other) for other, stem in stems.items())


def _are_labels(columns: Columns, name: str) -> bool:
    return bool(words.GIVEAWAY.search(name)) and all(
        truth(value) is not None for value in columns.values(name)
    )


def _is_suspect(columns: Columns, name: str) -> bool:
    return bool(words.FAMILY.search(name) or _NAMED_AS_OUTPUT.search(name)) or columns.has_prose(name)


def _named_as_outputs(columns: Columns, taken: Sequence[str]) -> list[str]:
    """The other columns whose names speak of a model or an output."""
    return [
        name
        for name in columns
        if name not in taken
        and (words.FAMILY.search(name) or _NAMED_AS_OUTPUT.search(name))
        and (name in words.OUTPUTS or _could_be_output(columns, name))
    ]


def _is_several(columns: Columns, name: str) -> bool:
    values = columns.values(name)
    if name in words.LISTS:
        return any(isinstance(value, list | dict) for value in values)
    return any(
        isinstance(value, list) and not turns_of(value, "assistant") and str in map(type, value)
        for value in values
    )


def _refuse_wrapped_rows(columns: Columns, name: str) -> None:
    """Refuse a list whose items each name a task of their own, as the rows of a file of results do."""
    task_names = {*words.TASK_NAMES["set"], *words.TASK_NAMES["brief"]} - {*words.ROW_NUMBERS, "messages"}
    for value in columns.values(name):
        items = Columns(
            list(value.values()) if isinstance(value, dict) else value if isinstance(value, list) else []
        )
        if differing := [each for each in items if each in task_names and items.distinct(each) > 1]:
            key = columns.key(name)
            raise Unclear(
                f"the items of `{key}` differ in `{items.key(differing[0])}`,"
                " so they may be different tasks.",
                [{"rows": key}, {"candidates": key}],
            )


def _numbered(free: Columns, numbered: list[str], names: list[str], paths: Maps) -> Maps:
    """Columns such as response_a and response_b. Beside them, a `text` is the task."""
    brief = {"brief": free.path("text")} if "text" in free and "brief" not in paths else {}
    in_words = any(map(free.has_words, numbered))
    others = [n for n in free if n in words.OUTPUTS or (n in names and (free.has_words(n) or not in_words))]
    others += _named_as_outputs(free, [*numbered, *others])
    if len(stems := dict.fromkeys(map(_stem, numbered))) > 1:
        groups = [",".join(free.keys(name for name in numbered if _stem(name) == stem)) for stem in stems]
        raise Unclear(
            f"cannot tell which of {listed(free.keys(numbered))} hold outputs.",
            [{"candidates": g} for g in groups],
        )
    _refuse_rivals(free, numbered, [name for name in others if not (brief and name == "text")])
    return brief | {"candidates": _side_by_side(numbered, free)}


def _stem(numbered: str) -> str:
    return re.sub(r"_?\d+$|_[a-z]$", "", numbered)


def _refuse_rivals(
    columns: Columns,
    taken: list[str],
    suspects: list[str],
    proposals: Sequence[Maps] = (),
    beside: Sequence[str] = (),
) -> None:
    if rivals := [name for name in suspects if name not in taken]:
        everyone = ",".join(columns.keys(name for name in columns if name in taken or name in rivals))
        known = listed(columns.keys(taken or beside))
        raise Unclear(
            f"cannot tell which columns hold outputs: {known}, or {listed(columns.keys(rivals))} as well.",
            proposals or [{"candidates": everyone}, {"meta": ",".join(columns.keys(rivals))}],
        )


def _which_of(
    columns: Columns, names: list[str], field: str, *, together: bool = False, asked: bool = True
) -> Unclear:
    keys = columns.keys(names)
    proposals: list[Maps] = [{field: key} for key in keys]
    if not asked and names[0] in _VAGUE:
        proposals = [{"brief": keys[0], field: key} for key in keys[1:]] + proposals[:1]
    elif sum(len(columns.values(name)) for name in names) <= len(columns.rows) and all(
        map(columns.values, names)
    ):
        proposals = [{field: f"not_null({', '.join(map(columns.path, names))})"}]  # Rows take turns.
    elif together:
        proposals.insert(0, {"candidates": ",".join(keys)})
    return Unclear(f"the outputs could be any of {listed(keys)}.", proposals)


def _side_by_side(names: list[str], columns: Columns) -> str:
    """The path of a candidate for each column, with columns such as model_a or gpt4_correct beside it."""
    if len(names) > MAX_CANDIDATES:
        raise InputError(f"{len(names):,} columns of outputs are over the limit of {MAX_CANDIDATES:,} a set.")
    candidates = []
    for name in names:
        mark = numbered[1] if (numbered := _NUMBERED.fullmatch(name)) else f"_{name}"
        model = re.sub(rf"_({_OUTPUT_WORDS})$", "", name)
        parts = {"text": columns.path(name), "author": literal(columns.key(name))}
        for field in _BESIDE:
            spellings = (f"{name}_{field}", f"{model}_{field}", field + mark, f"{field}_{mark.lstrip('_')}")
            if beside := next((other for other in spellings if other in columns), None):
                parts["author" if field == "model" else field] = columns.path(beside)
        candidates.append("{" + ", ".join(f"{field}: {path}" for field, path in parts.items()) + "}")
    return f"[{', '.join(candidates)}]"


def _lists_of_rows(value: Any, depth: int = _DEEPEST_ROWS) -> Iterator[str]:
    """The paths of the lists of objects within an object."""
    for key, item in value.items() if isinstance(value, dict) and depth else ():
        if isinstance(item, list) and item and isinstance(item[0], dict):
            yield quoted(key)
        yield from (f"{quoted(key)}.{path}" for path in _lists_of_rows(item, depth - 1))
