"""Finds the columns that say what a row's task is: its id, brief, source and options."""

from collections.abc import Sequence

from kbest_tui.intake import vocabulary as words
from kbest_tui.intake.chat import turns_of
from kbest_tui.intake.columns import Columns
from kbest_tui.intake.nested import refuse_brief_with_answer
from kbest_tui.intake.paths import literal
from kbest_tui.intake.unclear import Maps, Unclear

_LINE_BREAK = literal("\n")


def task_paths(columns: Columns, given: Maps, tasks: bool) -> Maps:
    """The paths of the set's fields that are not `given`. In a file of `tasks`, `text` may be the brief."""
    table = {field: names for field, names in words.TASK_NAMES.items() if field not in given}
    contexts = columns.values("context") if "context" in columns else []
    if any(isinstance(value, list) and set(map(type, value)) == {int} for value in contexts):
        columns = columns.without("context")  # Ollama's tokens
    if "brief" in table:
        # A column of numbers named `prompt` holds the ids of prompts.
        names = (*table["brief"], "text") if tasks else table["brief"]
        table["brief"] = tuple(n for n in names if n in columns and not _is_numbered(columns, n, names))
        if any(turns_of(value, "user") for value in contexts):
            table["brief"] += ("context",)
    found = columns.first_named(table | ({"meta": ("meta",)} if "candidates" in columns else {}))
    if brief := found.get("brief"):
        _refuse_columns_of_rows(columns, brief)
        refuse_brief_with_answer(columns, brief)
        if found.get("source") == "source" and _names_a_data_set(columns, brief):
            found = columns.without("source").first_named(table)
        if "source" not in found | given and (second := _second_brief(columns, brief, table["brief"])):
            found["source"] = second
    paths = {field: columns.path(name) for field, name in found.items()}
    if brief and brief in words.CHATS and columns.spells_lists(brief):
        paths["brief"] = f"from_json({paths['brief']})"
    return paths


def options_path(columns: Columns) -> Maps:
    """The path of a multiple-choice question's options, which a reviewer needs beside its brief."""
    for name in ("choices", "options"):
        lists = columns.values(name) if name in columns else []
        if lists and all(isinstance(one, list) and set(map(type, one)) == {str} for one in lists):
            return {"options": f"concat({_LINE_BREAK}, {columns.path(name)})"}
    return {}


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
