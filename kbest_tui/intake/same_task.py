"""Makes sure that the rows which are about to become one set are of one task."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Sequence
from functools import lru_cache
from typing import Any, NamedTuple

from kbest_tui.intake.conversations import plain_text
from kbest_tui.intake.mapping import Format, Row
from kbest_tui.intake.paths import keys_in, literal, quoted
from kbest_tui.intake.summary import listed
from kbest_tui.intake.unclear import Maps, Unclear
from kbest_tui.intake.vocabulary import INSTRUCTIONS, PREDICTION, TASK_NAMES, folded, names_a_model, role_of
from kbest_tui.model.encoding import digest

_SHORT_BRIEF = 1_000
_DIVISIONS = (
    *("dataset", "benchmark", "split", "subset", "subject", "category", "task_name"),
    *("turn", "lang", "locale"),
)
"""Columns within each of whose values the ids may start again."""
_SLASH = literal("/")
_FRACTION = re.compile(r"-?\d*[.,]\d+(e-?\d+)?")


class Part(NamedTuple):
    """What one row says of a set."""

    where: str
    source: int
    """The position of its file among the sources."""
    task: Row
    candidates: list[Row]


def task_words(task: Row, candidates: Sequence[Row]) -> list[str]:
    """A row's brief and source, however they are spaced. A conversation's brief is its questions."""
    brief = task.get("brief")
    if not brief and len(candidates) == 1 and isinstance(turns := candidates[0].get("text"), tuple):
        brief = tuple(turn for turn in turns if turn.role in ("system", "user"))
    return [_evened(brief or ""), _evened(task.get("source", ""))]


def task_digest(task: Row, candidates: Sequence[Row]) -> str:
    """The digest of a row's `task_words`, or nothing if it has none."""
    brief = task.get("brief")
    if type(brief) is str and len(brief) < _SHORT_BRIEF and "source" not in task:
        return _brief_digest(brief)
    words = task_words(task, candidates)
    return digest(words) if any(words) else ""


@lru_cache(maxsize=16_384)
def _brief_digest(brief: str) -> str:
    """The digest of a brief with no source. It is cached, since each author's row repeats the brief."""
    return digest([evened, ""]) if (evened := _evened(brief)) else ""


def shared_task(key: str, parts: Sequence[Part], stated: Row, mapping: Format) -> Row:
    """What the rows say of their task. They are refused if they disagree on a field that is not `stated`."""
    task = dict(parts[0].task)
    for part in parts[1:]:
        if part.task == task:
            continue
        for field in ("same_task",) if "same_task" in task else ("brief", "source"):
            old, new = task.get(field), part.task.get(field)
            if not (old and new) or old == new or field in stated or _evened(old) == _evened(new):
                continue
            if _evened(_without_system(old)) != _evened(_without_system(new)):
                raise _another_task(key, field, part, mapping)
            task[field] = _without_system(old)
        task = part.task | task
    return task


def check_unread(
    parts: Sequence[Part], differing: Sequence[str], authors_recur: bool, mapping: Format
) -> None:
    """Refuse rows that only a brief joins, if they differ in an unread column that could tell tasks apart."""
    columns = {name: [part.task.get("rest", {}).get(name) for part in parts] for name in differing}
    suspects = [
        n for n in differing if n not in mapping.asides and _could_be_input(n, columns[n], authors_recur)
    ]
    if not suspects:
        return
    field = "author" if all(folded(name) in INSTRUCTIONS for name in suspects) else "source"
    paths = [*filter(None, [mapping.paths.get(field)]), *map(quoted, suspects)]
    glue = literal(" / " if field == "author" else "\n\n")
    raise Unclear(
        f"{parts[-1].where}: an earlier row has the same brief but another {listed(suspects)},"
        " so they may be different tasks.",
        [
            *({"author": name} for name in suspects if all(names_a_model(str(v)) for v in columns[name])),
            {field: f"concat({glue}, [{', '.join(paths)}])" if len(paths) > 1 else suspects[0]},
            {"meta": ",".join([*mapping.asides, *suspects])},
        ],
        _glimpse(parts[-1]),
    )


def check_one_task_an_id(parts: Sequence[Part], differing: Sequence[str], mapping: Format) -> None:
    """Refuse rows of one id if an unread column divides them into tasks, each of which all authors answer."""
    for name in differing:
        authors: dict[str, set[int]] = defaultdict(set)
        for part in parts:
            authors[str(part.task.get("rest", {}).get(name))].update(c["run"] for c in part.candidates)
        everyone = set().union(*authors.values())
        is_input = role_of(name) == "unknown" and len(everyone) > 1 and any(" " in value for value in authors)
        divides = folded(name) in _DIVISIONS or is_input
        if divides and name not in mapping.asides and all(runs == everyone for runs in authors.values()):
            raise Unclear(
                f"{parts[-1].where}: an earlier row has the same id but another {name},"
                " so they may be different tasks.",
                [
                    {"set": f"concat({_SLASH}, [{mapping.paths['set']}, {quoted(name)}])"},
                    {"meta": ",".join([*mapping.asides, name])},
                ],
                _glimpse(parts[-1]),
            )


def ids_or_samples(part: Part, mapping: Format) -> Unclear:
    """The refusal of one model's rows that have one brief and different ids."""
    [column] = keys_in(mapping.paths["set"])
    return Unclear(
        f"{part.where}: an earlier row has the same brief and model but another `{column}`,"
        " which may number tasks or outputs.",
        [{"set": column}, {"id": column}],
        _glimpse(part),
    )


def _could_be_input(name: str, values: list[Any], authors_recur: bool) -> bool:
    """Whether a column could be a task's input. Unless an author has two rows, only unknown text could."""
    role = role_of(name)
    given = [value for value in values if value is not None]
    if role not in ("unknown", "aside") or all(isinstance(value, bool) for value in given):
        return False
    if PREDICTION.search(folded(name)):
        return False
    if all(_FRACTION.fullmatch(str(value)) for value in given) and len(set(map(str, given))) == len(given):
        return False
    return authors_recur or (role == "unknown" and any(c.isalpha() for value in given for c in str(value)))


def _another_task(key: str, field: str, part: Part, mapping: Format) -> Unclear:
    proposals: list[Maps] = []
    if not mapping.when:
        rest = part.task.get("rest", {})
        proposals += [{"brief": name} for name in rest if folded(name) in TASK_NAMES["brief"]]
        if path := mapping.paths.get("set"):
            groups = [quoted(name) for name in rest if role_of(name) == "aside"]
            proposals += [{"set": f"concat({_SLASH}, [{group}, {path}])"} for group in groups[:2]] + [
                {"id": path}
            ]
    what = "source" if field == "source" else "brief"
    return Unclear(
        f"{part.where}: an earlier row of set {key} has another {what}, so they may be different tasks."
        " Add such files to separate sessions, or give the briefs with --tasks.",
        proposals,
        None if mapping.when else _glimpse(part),
    )


def _glimpse(part: Part) -> Row:
    shown = {
        field: part.task[field]
        for field in ("set", "brief", "source")
        if isinstance(part.task.get(field), str)
    }
    return {**shown, **part.task.get("rest", {})}


def _without_system(brief: Any) -> Any:
    """A system prompt that differs between models is one of their settings, and no part of the task."""
    return brief if isinstance(brief, str) else tuple(turn for turn in brief if turn.role != "system")


def _evened(brief: Any) -> str:
    text = brief if isinstance(brief, str) else plain_text(brief)
    return unicodedata.normalize("NFC", " ".join(text.split()))
