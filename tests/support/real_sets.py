"""Public model outputs, turned into native sets."""

import json

from tests.support.shared import CASES, shared


def gsm8k():
    with shared("data/gsm8k/example_model_solutions.jsonl").open(encoding="utf-8") as lines:
        rows = list(map(json.loads, lines))
    return [
        {
            "id": f"gsm{number}",
            "brief": row["question"],
            "candidates": [
                {"author": author, "text": sample["solution"], "correct": sample["is_correct"]}
                for author, sample in row.items()
                if isinstance(sample, dict)
            ],
        }
        for number, row in enumerate(rows)
    ]


def squad():
    """The passage is the source, and each prediction both the answer and its quote."""
    folder = shared("data/squad")
    models = {path.stem: json.loads(path.read_bytes()) for path in sorted((folder / "models").iterdir())}
    return [
        {
            "id": question["id"],
            "brief": question["question"],
            "source": paragraph["context"],
            "candidates": [
                {"author": author, "text": answer, "answer": answer, "quote": answer}
                for author, answers in models.items()
                if (answer := answers.get(question["id"])) is not None
            ],
        }
        for article in json.loads((folder / "xquad.en.json").read_bytes())["data"]
        for paragraph in article["paragraphs"]
        for question in paragraph["qas"]
    ]


def awkward(*ids):
    with (CASES / "awkward.jsonl").open(encoding="utf-8", newline="\n") as lines:
        return [one for one in map(json.loads, lines) if not ids or one["id"] in ids]
