"""Finds the columns that hold outputs, and refuses a table in which an unread column might hold one."""

import re
from collections.abc import Sequence

from kbest_tui.intake import vocabulary as words
from kbest_tui.intake.chat import turns_of
from kbest_tui.intake.column_kinds import OUTPUT_WORDS, are_labels, could_be_answer, could_be_output
from kbest_tui.intake.columns import Columns
from kbest_tui.intake.paths import literal
from kbest_tui.intake.summary import listed
from kbest_tui.intake.unclear import Maps, Unclear
from kbest_tui.intake.values import InputError
from kbest_tui.model.candidates import MAX_CANDIDATES

_NUMBERED = re.compile(rf"(?:{OUTPUT_WORDS})(_?\d+|_[a-z])")
_NAMED_AS_OUTPUT = re.compile(r"(^|_)(output|response|completion|generation|prediction|reply)(_|\d|$)")
_MAYBE_ABOUT = re.compile(r".+[_(](reasoning|thinking|thoughts|rationale|explanation|prompt)\W*")
"""Columns that may describe another, or name a model such as o3_reasoning. kbest asks about them."""
_BESIDE = ("model", "score", "finish_reason", *words.LABELS)
_VAGUE = ("text", "content")
"""Names that inputs have as often as outputs."""


def several_outputs(free: Columns, paths: Maps) -> Maps:
    """The path of the candidates, if a row holds more than one. `free` are the columns that no path reads."""
    if lists := [name for name in (*words.LISTS, *words.OUTPUTS) if name in free and _is_several(free, name)]:
        if len(lists) > 1:
            raise _which_of(free, lists, "candidates")
        _refuse_rivals(free, lists, _named_as_outputs(free, lists), [{"candidates": free.key(lists[0])}])
        _refuse_wrapped_rows(free, lists[0])
        return {"candidates": free.path(lists[0])}
    named = [name for name in (*words.LISTS, *words.OUTPUTS) if name in free]
    if len(named) == 1 and named[0] in words.LISTS and free.spells_lists(named[0]):
        _refuse_rivals(free, named, _named_as_outputs(free, named))
        return {"candidates": f"from_json({free.path(named[0])})"}
    names = [name for name in free if could_be_output(free, name)]
    outputs = {*words.OUTPUTS, *words.MAYBE_GOLD, "patch"}
    placed = not paths.keys().isdisjoint(("set", "brief"))
    objects = [name for name in names if not outputs.isdisjoint(Columns(free.values(name)))]
    if placed and len(objects) > 1:
        _refuse_rivals(free, objects, [name for name in names if _is_suspect(free, name)])
        return {"candidates": free.spelt(",".join(objects))}
    numbered = [name for name in free if _NUMBERED.fullmatch(name) and not are_labels(free, name)]
    if len(numbered) > 1:
        return _numbered(free, numbered, names, paths)
    if not placed or any(name in free for name in (*words.OUTPUTS, "patch", "model_patch")):
        return {}
    models = [name for name in names if words.MODEL.search(name) and not _MAYBE_ABOUT.fullmatch(name)]
    if len(models) < 2:
        return {}
    _refuse_rivals(free, models, names)
    return {"candidates": _side_by_side(models, free)}


def output_column(own: Columns, paths: Maps, *, by_a_model: bool) -> str:
    """The one column that holds an output, if any does. `answer` does only if it is `by_a_model`."""
    names = [name for name in words.OUTPUTS if name in own]
    if not names and by_a_model:
        names = [name for name in words.MAYBE_GOLD if name in own]
    if not names:
        return ""
    rivals = _named_as_outputs(own, names)
    if names[0] in words.MAYBE_GOLD and "candidates" not in paths:
        likelier = [name for name in own if words.PREDICTION.search(name) and could_be_answer(own, name)]
        if likelier:
            raise _which_of(own, list(dict.fromkeys(likelier + rivals + names)), "text")
    if names[0] in _VAGUE and not ("candidates" in paths or "brief" in paths):
        rivals += [name for name in own if could_be_output(own, name) and own.has_prose(name)]
    if len(names := list(dict.fromkeys(names + rivals))) > 1:
        raise _which_of(own, names, "text", together="candidates" not in paths, has_brief="brief" in paths)
    return names[0]


def _is_suspect(columns: Columns, name: str) -> bool:
    return bool(words.FAMILY.search(name) or _NAMED_AS_OUTPUT.search(name)) or columns.has_prose(name)


def _named_as_outputs(columns: Columns, taken: Sequence[str]) -> list[str]:
    """The other columns whose names speak of a model or an output."""
    return [
        name
        for name in columns
        if name not in taken
        and (words.FAMILY.search(name) or _NAMED_AS_OUTPUT.search(name))
        and (name in words.OUTPUTS or could_be_output(columns, name))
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
    columns: Columns, taken: list[str], suspects: list[str], proposals: Sequence[Maps] = ()
) -> None:
    """Refuse the table if any of the `suspects` is not among the columns that were `taken` for outputs."""
    if rivals := [name for name in suspects if name not in taken]:
        everyone = ",".join(columns.keys(name for name in columns if name in taken or name in rivals))
        known = listed(columns.keys(taken))
        raise Unclear(
            f"cannot tell which columns hold outputs: {known}, or {listed(columns.keys(rivals))} as well.",
            proposals or [{"candidates": everyone}, {"meta": ",".join(columns.keys(rivals))}],
        )


def _which_of(
    columns: Columns, names: list[str], field: str, *, together: bool = False, has_brief: bool = True
) -> Unclear:
    """The refusal of several columns that could each give `field`.

    They may also be rivals if `together`. Without `has_brief`, the first may be the brief.
    """
    keys = columns.keys(names)
    filled = [len(columns.values(name)) for name in names]
    proposals: list[Maps] = [{field: key} for key in keys]
    if not has_brief and names[0] in _VAGUE:
        proposals = [{"brief": keys[0], field: key} for key in keys[1:]] + proposals[:1]
    elif all(filled) and sum(filled) <= len(columns.rows):  # Each row fills only one of them.
        proposals = [{field: f"not_null({', '.join(map(columns.path, names))})"}]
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
        model = re.sub(rf"_({OUTPUT_WORDS})$", "", name)
        parts = {"text": columns.path(name), "author": literal(columns.key(name))}
        for field in _BESIDE:
            spellings = (f"{name}_{field}", f"{model}_{field}", field + mark, f"{field}_{mark.lstrip('_')}")
            if beside := next((other for other in spellings if other in columns), None):
                parts["author" if field == "model" else field] = columns.path(beside)
        candidates.append("{" + ", ".join(f"{field}: {path}" for field, path in parts.items()) + "}")
    return f"[{', '.join(candidates)}]"
