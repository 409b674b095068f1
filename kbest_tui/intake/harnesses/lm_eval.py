"""The samples that lm-evaluation-harness writes with --log_samples, as a row for each response."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from kbest_tui.intake.chat import as_text
from kbest_tui.intake.files import File
from kbest_tui.intake.records import records
from kbest_tui.intake.vocabulary import ASIDES, folded
from kbest_tui.model.encoding import digest
from kbest_tui.model.errors import KbestError

_FILE_NAME = re.compile(r"samples_(.+)_\d{4}-\d\d-\d\dT")
_PASS_OR_FAIL = re.compile(r"(exact_match|em|acc|math_verify|pass(@|_at_)1|prompt_level_\w+_acc)")


def rows(file: File) -> Iterator[tuple[str, dict[str, Any]]]:
    """Each response. The harness writes one again for each filter, so those rows share a `once`."""
    named = _FILE_NAME.match(file.path.name)
    for where, sample in records(file):
        doc, requests = sample["doc"], _requests(sample["arguments"])
        outputs = list(
            _generated(sample) if isinstance(sample["resps"][0][0], str) else _chosen(where, sample, requests)
        )
        labels = {name: value for name, value in sample.items() if _PASS_OR_FAIL.fullmatch(name)}
        for number, output in enumerate(outputs):
            yield (
                where,
                sample
                | {
                    "set": f"{named[1]}/{sample['doc_id']}" if named else sample["doc_id"],
                    "brief": _brief(requests[0][0], doc),
                    "same_task": digest(doc),
                    "author": file.path.absolute().parent.name if named else None,
                    "once": str(number),
                    # With repeats, a metric is about all of them together.
                    "labels": labels if len(outputs) == 1 else {},
                    "rest": {name: value for name, value in doc.items() if folded(name) in ASIDES},
                }
                | output,
            )


def _requests(arguments: Any) -> list[list[Any]]:
    """Each request's arguments, of which the first is its prompt. Older versions write lists."""
    return [list(each.values()) for each in arguments.values()] if isinstance(arguments, dict) else arguments


def _generated(sample: dict[str, Any]) -> Iterator[dict[str, Any]]:
    texts, kept = sample["resps"][0], sample["filtered_resps"][0]
    extracted = (
        len(texts) == 1 and isinstance(kept, str) and kept.strip() not in ("[invalid]", texts[0].strip())
    )
    return ({"text": text, "answer": kept if extracted else None} for text in texts)


def _chosen(where: str, sample: dict[str, Any], requests: list[list[Any]]) -> Iterator[dict[str, Any]]:
    """In a multiple-choice task, the output is the option that the model found likeliest."""
    # A task that measures mutual information asks again for each option, with no context.
    requests = [request for request in requests if request[0]]
    if len(requests) < 2:
        raise KbestError(f"{where}: this task only measures likelihood, so it has no output to compare.")
    in_context = len({as_text(request[0]) for request in requests}) > 1
    options = [(request[0].rpartition("\n")[2] if in_context else "") + request[1] for request in requests]
    likelihoods = [float(response[0][0]) for response in sample["resps"][: len(requests)]]
    output = {
        "text": options[likelihoods.index(max(likelihoods))].strip(),
        "options": "\n".join(f"- {option.strip()}" for option in options),
    }
    yield output | {"brief": "Which is likeliest?"} if in_context else output


def _brief(prompt: Any, doc: dict[str, Any]) -> Any:
    """The prompt without its worked examples, or the messages that a chat API was sent."""
    if isinstance(prompt, list) and isinstance(prompt[0], str):
        with suppress(ValueError):
            return json.loads(prompt[0])
    if not isinstance(prompt, str):
        return prompt
    question = max((v for v in doc.values() if isinstance(v, str) and v in prompt), key=len, default="")
    before = prompt[: prompt.rfind(question)]
    marker = before.rpartition("\n\n")[2]  # such as "Question: ", with which each example starts too
    if not (question and marker.strip()):
        return prompt
    return prompt[: prompt.find(marker)] + prompt[len(before) - len(marker) :]
