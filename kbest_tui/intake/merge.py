"""The rows of one task, made into one set in kbest's own shape, with its labels."""

import re
import string
import unicodedata
from collections import Counter
from collections.abc import Iterable
from typing import Any

from kbest_tui.intake import values
from kbest_tui.intake.native import split_labels
from kbest_tui.intake.options import CONTENT, Options
from kbest_tui.intake.summary import ImportSummary, listed
from kbest_tui.model.candidates import MAX_CANDIDATES
from kbest_tui.model.encoding import digest
from kbest_tui.model.errors import KbestError

Row = dict[str, Any]

_NO_PUNCTUATION = str.maketrans("", "", string.punctuation)


class Merger:
    def __init__(self, options: Options, account: ImportSummary) -> None:
        self._options = options
        self._account = account
        self._labels: dict[str, bool] = {}
        self._has_checks = False

    def merged(self, key: str, rows: Iterable[tuple[str, str, Row, list[Row]]]) -> tuple[str, Row, str]:
        """Each row is its place, origin, task and outputs. Those with no outputs come first, and prevail."""
        stated: Row = {}
        task: Row = {}
        labels: Row = {}
        candidates: list[Row] = []
        place = origin = ""
        for where, row_origin, part, outputs in rows:
            labels = part.pop("labels") | labels
            # The outputs' format says how to export, unless they are mere rows beside a known format's tasks.
            if origin in ("", "rows") or (outputs and not candidates and row_origin != "rows"):
                origin = row_origin or origin
            if not outputs:
                stated = part | stated
            elif part != task:
                _check_same_task(where, key, task, part, stated)
                task = part | task
            if outputs and not candidates:
                place = where
            candidates += outputs
            if len(candidates) > 2 * MAX_CANDIDATES:
                break  # it will be refused, even if half of them are restated
        task |= stated
        if origin in ("humaneval", "evalplus"):
            candidates = self._without_restated(candidates)
        self._share_out(labels, candidates)
        gold = task.pop("gold", None)
        for candidate in candidates:
            self._grade(candidate, gold)
        if "brief" not in task and not self._options.brief:
            self._account.tally("set", "no brief; --tasks FILE, --map brief=KEY or --brief gives one")
        task.pop("set", None)
        return place, {**task, "id": key, "candidates": candidates}, origin

    def check_trust(self) -> None:
        """A misspelt --trust would send the label to the answer key, and leave an oracle that cannot pass."""
        for name in self._labels:
            self._account.name("Labels that --trust can name", name)
        for name in self._options.trust:
            if self._labels and name not in self._labels and not self._has_checks:
                raise KbestError(f"--trust {name} names no label. The input has {listed([*self._labels])}.")

    def _without_restated(self, candidates: list[Row]) -> list[Row]:
        """HumanEval's file of results repeats the file of samples that it was made from."""
        labelled = [candidate for candidate in candidates if candidate["labels"]]
        if len(labelled) in (0, len(candidates)):
            return candidates
        files = {candidate["file"] for candidate in labelled}
        restated = Counter(map(_identity, labelled))
        kept = []
        for candidate in candidates:
            if candidate["file"] not in files and restated[identity := _identity(candidate)]:
                restated[identity] -= 1
                self._account.tally("sample", "also in a file of results, so taken once")
            else:
                kept.append(candidate)
        return kept

    def _share_out(self, labels: Row, candidates: list[Row]) -> None:
        for name, each in labels.items():
            if isinstance(each, list) and len(each) == len(candidates):
                for candidate, label in zip(candidates, each, strict=True):
                    candidate["labels"].setdefault(name, label)
            else:
                self._account.tally("task", "its labels are not one for each candidate, so left out")

    def _grade(self, candidate: Row, gold: list[str] | None) -> None:
        given = candidate.pop("labels")
        del candidate["file"]
        self._has_checks |= "checks" in candidate
        if gold is not None:
            given.setdefault("exact_match", _normal(candidate.get("text")) in map(_normal, gold or [""]))
        if not given:
            return
        labels = {name: label for name in given if (label := values.truth(given[name])) is not None}
        self._account.tally("label", "neither right nor wrong, so left out", len(given) - len(labels))
        self._labels |= labels
        checks, candidate["correct"] = split_labels(labels, self._options.trust)
        if checks:
            candidate["checks"] = [*values.several(candidate.get("checks", [])), *checks]


def plain(text: str) -> str:
    return unicodedata.normalize("NFC", " ".join(text.split()))


def _check_same_task(where: str, key: str, task: Row, part: Row, stated: Row) -> None:
    for field in ("brief", "source"):
        old, new = task.get(field), part.get(field)
        if old and new and old != new and field not in stated and plain(old) != plain(new):
            raise KbestError(
                f"{where}: an earlier row of set {key} has another {field}. "
                "Name the key that tells tasks apart with --map set=KEY, or give the briefs with --tasks."
            )


def _identity(candidate: Row) -> str:
    return digest([candidate.get(field) for field in ("author", *CONTENT)])


def _normal(answer: object) -> list[str]:
    """As SQuAD's exact match has it: no case, punctuation or articles."""
    return re.sub(r"\b(a|an|the)\b", " ", str(answer).lower().translate(_NO_PUNCTUATION)).split()
