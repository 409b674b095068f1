"""Reads a --probe-inputs file, and gives each set of a session its inputs."""

import re
from pathlib import Path
from typing import Any

from kbest_tui.model.candidates import CandidateSet, IncomingSet
from kbest_tui.model.encoding import to_json
from kbest_tui.model.errors import KbestError
from kbest_tui.session.declare import EVERY_TASK, ProbeInputs
from kbest_tui.session.store import Session

_TASK_KEYS = ("task_id", "set", "id", "task")
_LIST_KEYS = ("probe_inputs", "inputs")
_RECORD_SUFFIXES = (".jsonl", ".ndjson", ".json", ".csv", ".tsv", ".yaml", ".yml", ".xlsx", ".parquet")


def read_probe_inputs(path: Path) -> ProbeInputs:
    """The inputs in a file of records, by task; or the lines of any other file, for every task."""
    from kbest_tui.intake.files import File
    from kbest_tui.intake.plain import read_text
    from kbest_tui.intake.records import records

    if not path.is_file():
        raise KbestError(f"{path}: no such file, for --probe-inputs.")
    file = File(str(path))
    by_task: dict[str, list[str]] = {}
    if file.suffix in _RECORD_SUFFIXES:
        for where, record in records(file):
            for task, inputs in _record_inputs(where, record):
                texts = (item if isinstance(item, str) else to_json(item) for item in inputs)
                by_task.setdefault(task, []).extend(texts)
    else:
        by_task[EVERY_TASK] = [line.rstrip() for line in re.split("[\r\n]", read_text(file)) if line.strip()]
    if not any(map(any, by_task.values())):
        raise KbestError(f"{path} holds no inputs.")
    return tuple((task, tuple(inputs)) for task, inputs in by_task.items())


def _record_inputs(where: str, record: Any) -> list[tuple[str, list[Any]]]:
    if not isinstance(record, dict):
        return [(EVERY_TASK, [record])]
    row = {str(name).strip().lower().replace(" ", "_"): value for name, value in record.items()}
    task = next((str(row[key]).strip() for key in _TASK_KEYS if row.get(key) is not None), EVERY_TASK)
    if "input" in row:
        return [(task, [row["input"]])]
    for key in _LIST_KEYS:
        if key in row:
            return [(task, row[key] if isinstance(row[key], list) else [row[key]])]
    if record and all(isinstance(inputs, list) for inputs in record.values()):
        return [(str(task), inputs) for task, inputs in record.items()]
    raise KbestError(
        f'{where}: found no inputs. Write {{"task_id": "...", "probe_inputs": ["f(1)", "f(2)"]}},'
        " or give columns task_id and input."
    )


def join_probe_inputs(session: Session, given: ProbeInputs) -> None:
    """Store the inputs with their sets, in place of any that those had."""
    if not given:
        return
    by_task = dict(given)
    for_all = by_task.pop(EVERY_TASK, ())
    set_ids = [summary.id for summary in (session.sets if for_all else session.sets.among(by_task))]
    if not set_ids and by_task:
        raise KbestError(
            f"--probe-inputs names no set of {session.path.name}. Its first task is {min(by_task)!r}."
        )
    parts = (
        CandidateSet(id=set_id, probe_inputs=(*by_task.get(set_id, ()), *for_all), candidates=())
        for set_id in set_ids
    )
    session.add([IncomingSet(part) for part in parts])
