"""Says, from a column's name and its values, whether it could hold a model's outputs."""

import re

from kbest_tui.intake import vocabulary as words
from kbest_tui.intake.columns import Columns
from kbest_tui.intake.values import truth
from kbest_tui.intake.vocabulary import role_of

OUTPUT_WORDS = "|".join((*words.OUTPUTS, *words.MAYBE_GOLD, "sample", "result"))
_ABOUT_A_COLUMN = re.compile(
    r".+[_(](score|reward|time|latency|tokens|cost|length|rating|rank|grade|verdict|status|error|confidence"
    r"|note|comment|feedback|review|critique|evaluation|eval|judge|judge?ment|pass|ok|id|model|format|type"
    r"|version|provider|ms|seconds|finish_reason)s?\W*"
)
_NAMED_FOR_A_MEASURE = re.compile(
    r"(^|_)(is|has|acc|accuracy|bleu|rouge\w*|f1|em|similarity|relevance|quality|words|chars|count|len)(_|$)"
)


def could_be_answer(columns: Columns, name: str) -> bool:
    """Whether a column could hold an output at all, even under a name that gold answers or measures have."""
    values = columns.values(name)
    if not values or words.GOLD.search(name) or _ABOUT_A_COLUMN.fullmatch(name) or are_labels(columns, name):
        return False
    return role_of(name) in ("unknown", "hint") or (role_of(name) == "measure" and columns.has_prose(name))


def could_be_output(columns: Columns, name: str) -> bool:
    """Whether a column could hold an output. One named after a model could, unless it holds labels."""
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
        return not (are_labels(columns, name) and any(o != name and o.startswith(stem) for o in columns))
    is_someones_answer = name.endswith(("_answer", "_solution")) and not words.GIVEAWAY.search(name)
    return role_of(name) == "unknown" or is_someones_answer


def _measures_another(columns: Columns, name: str) -> bool:
    """Whether a column of figures is named after one of prose, as gpt4_bleu is after gpt4_response."""
    if not (_NAMED_FOR_A_MEASURE.search(name) and columns.has_only_figures(name)):
        return False
    stems = {other: re.sub(rf"_({OUTPUT_WORDS})$", "", other) for other in columns}
    return any(f"_{stem}_" in f"_{name}" and columns.has_prose(other) for other, stem in stems.items())


def are_labels(columns: Columns, name: str) -> bool:
    """Whether a column is named like a verdict, and holds only passes and fails."""
    return bool(words.GIVEAWAY.search(name)) and all(
        truth(value) is not None for value in columns.values(name)
    )
