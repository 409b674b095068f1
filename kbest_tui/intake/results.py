"""Tells a file of results, which holds tasks with outputs or metrics, from one model's answer in JSON."""

import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from kbest_tui.intake.vocabulary import CANDIDATE_NAMES, FAMILY, folded

_TASK_WORD = re.compile(
    r"(^|_)(question|prompt|instruction|problem|query|input|src|task_id|instance_id)s?(_|$)"
)
_OUTPUT_WORD = re.compile(
    r"(^|_)(response|output|prediction|pred|generation|generated|completion|hyp|hypothesis|resp|model_answer)s?(_|$)"
)
_ANSWER_WORD = re.compile(
    r"(^|_)(answer|solution|target|label|ref|correct|gold|truth|expected|reference)s?(_|$)"
)
_METRIC = re.compile(r"accuracy|acc|exact_match|f1|bleu|rouge.*|pass@\d+|win_rate|is_correct|ground_truth")
_MOST_VALUES = 10_000


def looks_like_results(sample: Sequence[Any], path: Path, *, briefed: bool) -> bool:
    """Whether a file's first records are results, and so not one model's answer.

    If the user gave a brief, questions with answers may be what it asked for.
    """
    if not briefed and len(sample) == 1 and _is_keyed_by_task(sample[0]):
        return True
    for found in _objects(sample):
        has_task, has_output, has_answer = (
            any(map(word.search, found)) for word in (_TASK_WORD, _OUTPUT_WORD, _ANSWER_WORD)
        )
        if has_output and (has_answer or "model" in found or "prompt" in found):
            return True
        if not briefed and (
            (has_task and (has_output or has_answer))
            or (has_output and "id" in found)
            or any(map(_METRIC.fullmatch, found))
            or _names_its_model(found, path)
        ):
            return True
    return False


def _is_keyed_by_task(value: Any) -> bool:
    """Whether an object's keys are all numbered, as ids are and the names of fields seldom are."""
    return isinstance(value, dict) and len(value) > 1 and all(any(map(str.isdigit, key)) for key in value)


def _names_its_model(found: dict[str, Any], path: Path) -> bool:
    """Whether an object names a well-known model, or the one that its file or folder is named after."""
    names = (found.get(key) for key in CANDIDATE_NAMES["author"])
    return any(
        isinstance(name, str) and name and (FAMILY.search(name) or name in (path.stem, path.parent.name))
        for name in names
    )


def _objects(sample: Sequence[Any]) -> Iterator[dict[str, Any]]:
    """Each object among the first values, at any depth, with its keys folded."""
    values = list(sample)
    for value in values:
        if isinstance(value, dict):
            yield {folded(key): item for key, item in value.items()}
        if isinstance(value, dict | list) and len(values) < _MOST_VALUES:
            values += list(value.values() if isinstance(value, dict) else value)[:100]
