"""Inspect's logs, as a row for each choice of each sample."""

from collections.abc import Iterator
from itertools import takewhile
from typing import Any

from msgspec.structs import replace

from kbest_tui.intake.chat import Turns, as_text, turns_of
from kbest_tui.intake.files import File
from kbest_tui.intake.records import records
from kbest_tui.model.blind import label
from kbest_tui.model.candidates import Message

_NOT_SETTINGS = (
    "max_connections",
    "adaptive_connections",
    "max_retries",
    "timeout",
    "attempt_timeout",
    "cache",
)
_GRADES = {"C": True, "I": False, "N": False}
"""Correct, incorrect and no answer. A partly correct answer gets no label."""


def rows(file: File) -> Iterator[tuple[str, dict[str, Any]]]:
    """Each output in the log."""
    for where, log in records(file):
        run, settings = log["eval"], _settings(log)
        for sample in log["samples"]:
            task = _task(run["task"], sample)
            choices = (sample.get("output") or {}).get("choices") or [{}]
            for number, choice in enumerate(choices):
                # The first choice is the one that the solver went on with and the scorers saw.
                said = {"text": choice.get("message")} if number else _first_choice(sample, choice)
                yield (
                    where,
                    sample
                    | task
                    | said
                    | {
                        "parent": run,
                        "author": run.get("model"),
                        "settings": settings,
                        "once": f"{run.get('task_id') or file.name} {sample.get('epoch', where)} {number}",
                        "cut_off": choice.get("stop_reason"),
                        "failed": bool(sample.get("error")),
                    },
                )


def _task(name: str, sample: dict[str, Any]) -> dict[str, Any]:
    """The sample's input, after the system prompt that a solver added to it."""
    brief = turns_of(sample["input"], "user") or as_text(sample["input"])
    if system := turns_of([m for m in sample.get("messages") or () if m["role"] == "system"], "system"):
        asked = (Message("user", brief),) if isinstance(brief, str) else brief
        brief = (*system, *(turn for turn in asked if turn.role != "system"))
    options = "\n".join(f"{label(n)}) {choice}" for n, choice in enumerate(sample.get("choices") or ()))
    return {
        "set": f"{name}/{sample['id']}",
        "brief": brief,
        "options": options,
        "rest": sample.get("metadata"),
    }


def _first_choice(sample: dict[str, Any], choice: dict[str, Any]) -> dict[str, Any]:
    messages = sample.get("messages") or []
    opening = takewhile(lambda m: m["role"] != "assistant" or m.get("source") == "input", messages)
    turns = turns_of(messages[len(list(opening)) :] or choice.get("message"), "assistant") or ()
    scores = {name: score.get("value") for name, score in (sample.get("scores") or {}).items()}
    labels = {name: _GRADES.get(v, v) if isinstance(v, str) else v for name, v in scores.items()}
    completion = (sample.get("output") or {}).get("completion")
    if not completion or (len(turns) == 1 and turns[0].content == completion):
        return {"text": turns, "labels": labels}
    return {"text": completion, "turns": _ending_with(completion, turns), "labels": labels}


def _ending_with(completion: str, turns: Turns) -> Turns:
    """A solver may rewrite the last reply, or take the answer from a tool call."""
    if turns and turns[-1].role == "assistant":
        return (*turns[:-1], replace(turns[-1], content=completion))
    return (*turns, Message("assistant", completion))


def _settings(log: dict[str, Any]) -> dict[str, Any]:
    """What a run may set, besides its model, that bears on the outputs."""
    run, plan = log["eval"], log.get("plan") or {}
    steps = plan.get("steps") or []
    config = (plan.get("config") or {}) | (run.get("model_generate_config") or {})
    return {
        "solver": run.get("solver") or "+".join(step["solver"] for step in steps),
        **(run.get("task_args") or {}),
        **{name: value for name, value in config.items() if name not in _NOT_SETTINGS},
        **{name: value for step in steps for name, value in (step.get("params") or {}).items()},
    }
