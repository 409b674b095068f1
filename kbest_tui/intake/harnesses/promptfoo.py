"""promptfoo's results in JSON, JSON Lines and CSV, as a row for each output.

Where prompts are compared, a test's brief is its variables, and the prompt is one of the author's settings.
"""

import json
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import Any

from kbest_tui.intake.chat import as_text, turns_of
from kbest_tui.intake.files import File
from kbest_tui.intake.readers.tables import PROMPTFOO_COLUMN
from kbest_tui.intake.records import Record, records
from kbest_tui.intake.vocabulary import GIVEAWAY, folded
from kbest_tui.model.encoding import digest

_TAG = re.compile(r"\{[{%](.*?)[}%]\}", re.DOTALL)
_OLD_CELL = re.compile(r"\[(PASS|FAIL|ERROR)\] (?:\([^\n]*?\) )?(.*)", re.DOTALL)
_OLD_REASON = re.compile(r"\n\n(?:Pass|Fail) Reason: .*", re.DOTALL)
_NO_ASSERTIONS = "No assertions"
_PROVIDER_ERROR = 2


def rows(file: File) -> Iterator[tuple[str, dict[str, Any]]]:
    """Each output in a JSON or JSON Lines file."""
    return _rows([(where, _flattened(result)) for where, result in _results(file)])


def table_rows(file: File) -> Iterator[tuple[str, dict[str, Any]]]:
    """Each output in a CSV file, which has a row for each test."""
    return _rows([(where, result) for where, row in records(file) for result in _cells(row)])


def _results(file: File) -> Iterator[Record]:
    for where, record in records(file):
        whole = record.get("results")
        results = [record] if whole is None else whole["results"] if isinstance(whole, dict) else whole
        yield from ((where, result) for result in sorted(results, key=lambda r: r.get("testIdx") or 0))


def _flattened(result: dict[str, Any]) -> dict[str, Any]:
    response, prompt = result.get("response") or {}, result["prompt"]
    test, grading = result.get("testCase") or {}, result.get("gradingResult") or {}
    failed = result.get("failureReason") == _PROVIDER_ERROR or (
        result.get("error") and response.get("output") is None
    )
    graded = not failed and grading.get("reason") != _NO_ASSERTIONS
    return result | {
        "vars": result.get("vars") or test.get("vars") or {},
        "rendered": as_text(prompt.get("raw")),
        "template": as_text(prompt.get("label") or prompt.get("display")),
        "column": result.get("promptIdx") or 0,
        "author": result["provider"].get("label") or result["provider"].get("id"),
        "text": response.get("output"),
        "cut_off": response.get("finishReason"),
        "failed": bool(failed),
        "labels": {"success": result.get("success")} if graded else {},
        "rest": test.get("metadata"),
    }


def _cells(row: dict[str, str]) -> Iterator[dict[str, Any]]:
    """The results in one row: its variables come first, then each output before the columns about it."""
    inserted = {tag.strip() for name in row for tag in _TAG.findall(name)}
    variables: dict[str, str] = {}
    groups: list[tuple[re.Match[str], str, dict[str, str]]] = []
    for name, cell in row.items():
        if column := PROMPTFOO_COLUMN.fullmatch(name.rstrip(" ")):
            groups.append((column, cell, {}))
        elif groups and name not in inserted:
            groups[-1][2][folded(name)] = cell
        elif name != "Description":
            variables[name] = cell
    for position, (column, text, about) in enumerate(groups):
        status = about.get("status", "").strip().upper()
        if not status and (old := _OLD_CELL.fullmatch(text)):
            status, text = old[1], _OLD_REASON.sub("", old[2])
            if status == "FAIL":
                text = text.partition("\n---\n")[2] or text
        graded = status in ("PASS", "FAIL") and about.get("grader_reason") != _NO_ASSERTIONS
        if status or text:
            yield {
                "vars": variables,
                "rendered": _rendered(column[2], variables),
                "template": column[2],
                "column": position,
                "author": column[1],
                "text": None if status == "ERROR" else text,
                "failed": status == "ERROR",
                "labels": {"success": status == "PASS"} if graded else {},
            }


def _rendered(template: str, variables: dict[str, str]) -> str | None:
    """The prompt, which a table does not hold, if its label is a template that only inserts variables."""
    names = [name.strip() for name in _TAG.findall(template)]
    if not names or not variables.keys() >= set(names):
        return None
    return _TAG.sub(lambda tag: variables[tag[1].strip()], template)


def _rows(results: list[Record]) -> Iterator[tuple[str, dict[str, Any]]]:
    tests: dict[str, list[dict[str, Any]]] = defaultdict(list)
    columns: dict[tuple[str, str], set[int]] = defaultdict(set)
    for _, result in results:
        result["test"] = digest(result["vars"])[:12]
        tests[result["test"]].append(result)
        columns[result["author"], result["template"]].add(result["column"])
    one_prompt = len({template for _, template in columns}) == 1
    briefs = {name: _variables_shown(test) for name, test in tests.items()}
    tests_by_brief: dict[str, set[str]] = defaultdict(set)
    for _, result in results:
        result["brief"] = (
            (one_prompt and result["rendered"]) or briefs[result["test"]] or "The prompts are compared."
        )
        tests_by_brief[result["brief"]].add(result["test"])
    for where, result in results:
        twins = sorted(columns[result["author"], result["template"]])
        yield (
            where,
            result
            | {
                "set": result["test"] if len(tests_by_brief[result["brief"]]) > 1 else None,
                "brief": _as_chat(result["brief"]),
                "settings": {"prompt": result["template"], "setting": twins.index(result["column"]) + 1},
            },
        )


def _variables_shown(test: list[dict[str, Any]]) -> str:
    """The variables that some prompt showed to its model. The others may hold the answer."""
    used = set(
        re.findall(r"\w+", " ".join(tag for result in test for tag in _TAG.findall(result["template"])))
    )
    prompts = [result["rendered"] for result in test if result["rendered"] is not None]
    return "\n".join(
        f"{name}: {as_text(value)}"
        for name, value in test[0]["vars"].items()
        if name in used
        or (
            not (name.startswith("__") or GIVEAWAY.search(name))
            and (_is_in(as_text(value), prompts) if prompts else not used)
        )
    )


def _is_in(text: str, prompts: Iterable[str]) -> bool:
    escaped = json.dumps(text, ensure_ascii=False)[1:-1]
    return any(text in prompt or escaped in prompt for prompt in prompts)


def _as_chat(prompt: str) -> Any:
    """promptfoo writes a prompt of several messages as JSON."""
    with suppress(ValueError):
        return turns_of(json.loads(prompt), "user") or prompt
    return prompt
