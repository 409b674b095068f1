"""Chooses the next question about a set, and strikes out the panes that differ from each answer."""

import math
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

from kbest_tui.model.blind import Pane
from kbest_tui.model.encoding import digest
from kbest_tui.model.errors import Misuse
from kbest_tui.model.questions import UNKNOWN, Answer, Option, Question, QuestionState, Response
from kbest_tui.rules.answers import answer_key
from kbest_tui.rules.points import Point
from kbest_tui.rules.rationale import draft_rationale

NEAR_EQUAL = 0.9
"""A question that tells this share of what the best one tells may be asked instead, if it is shorter."""


class _Asked(NamedTuple):
    point: Point
    question: Question
    values: tuple[frozenset[int], ...]
    """The point's values that each option stands for. Several share an option if they are masked alike."""


class _Step(NamedTuple):
    point: Point
    answer: Answer
    accepted: frozenset[int]


class Questionnaire:
    """One reviewer's questions and answers on one set. It hands out only masked text.

    The same points, seed and responses always lead to the same questions.
    """

    def __init__(
        self, panes: Sequence[Pane], points: Iterable[Point], seed: str, mask: Callable[[str], str] = str
    ) -> None:
        self._panes = panes
        self._points = list(points)
        self._seed = seed
        self._mask = mask
        self._contenders = _contenders(panes)
        self._steps: list[_Step] = []
        self._asked = self._next()

    @property
    def state(self) -> QuestionState:
        standing = sorted(self._standing(), key=lambda pane: self._panes[pane].status == "fail")
        answers = tuple(step.answer for step in self._steps)
        return QuestionState(
            question=self._asked.question if self._asked else None,
            answers=answers,
            standing=tuple(self._panes[pane].label for pane in standing),
            nearest="" if standing else self._panes[min(self._contenders, key=self._misses)].label,
            rationale=draft_rationale(answers),
        )

    def answer(self, response: Response) -> None:
        """Answer the open question, and choose the next."""
        if not self._asked:
            raise Misuse("No question is left on this set.")
        point, question, values = self._asked
        if response == "skip":
            self._steps.append(_Step(point, Answer(point.kind, question.input, "skip"), frozenset()))
        elif response == "none":
            self._strike(self._asked, frozenset(), None)
        elif type(response) is int and 0 <= response < len(values):
            self._strike(self._asked, values[response], question.options[response])
        else:
            raise Misuse(f'{response!r} is no answer. Give 0 to {len(values) - 1}, "none" or "skip".')
        self._asked = self._next()

    def take_back(self) -> None:
        """Withdraw the last answer, and open its question again."""
        if not self._steps:
            raise Misuse("No question on this set has been answered.")
        self._asked = self._worded(self._steps.pop().point, self._standing())

    def ask(self, point: Point) -> None:
        """Open a question on a new point, whether or not the panes differ there."""
        self._points.append(point)
        self._asked = self._worded(point, self._standing() or self._contenders)

    def repeat(self, answers: Iterable[Answer]) -> None:
        """Give a decision's answers again, for as long as they meet the same questions."""
        for answer in answers:
            if not self._asked or self._asked.question.input != answer.input:
                return
            texts = [option.text for option in self._asked.question.options]
            if answer.said != "option":
                self.answer(answer.said)
            elif answer.option in texts:
                self.answer(texts.index(answer.option))
            else:
                return

    def _strike(self, asked: _Asked, accepted: frozenset[int], option: Option | None) -> None:
        point, accepted = asked.point, accepted | {UNKNOWN}
        struck = (self._panes[pane].label for pane in self._standing() if point.given[pane] not in accepted)
        text = option.text if option else ""
        answer = Answer(point.kind, asked.question.input, "option" if option else "none", text, tuple(struck))
        self._steps.append(_Step(point, answer, accepted))

    def _misses(self, pane: int) -> int:
        """How many answers the pane differs from."""
        answered = (step for step in self._steps if step.answer.said != "skip")
        return sum(step.point.given[pane] not in step.accepted for step in answered)

    def _standing(self) -> list[int]:
        return [pane for pane in self._contenders if not self._misses(pane)]

    def _next(self) -> _Asked | None:
        standing = self._standing()
        if len(standing) < 2:
            return None
        # A pane counts once for each candidate in it: an answer that many give is more often right.
        weighted = [pane for pane in standing for _ in self._panes[pane].keys]
        done = {id(step.point) for step in self._steps}
        splits = [
            (point, sizes)
            for point in self._points
            if id(point) not in done and len(sizes := _group_sizes(point, weighted)) > 1
        ]
        if not splits:
            return None
        worth = [_information(sizes.values(), len(weighted)) for _, sizes in splits]
        enough = NEAR_EQUAL * max(worth)
        best = (split for split, bits in zip(splits, worth, strict=True) if bits >= enough)
        point, _ = min(best, key=lambda split: _reading_length(*split))
        return self._worded(point, standing)

    def _worded(self, point: Point, standing: Sequence[int]) -> _Asked:
        """The point as a question about those panes."""
        mask = str if point.kind == "field" else self._mask  # Fields come from panes, which are masked.
        values: dict[str, set[int]] = {}
        for value in {point.given[pane] for pane in standing} - {UNKNOWN}:
            values.setdefault(mask(point.values[value]), set()).add(value)
        texts = sorted(values, key=lambda text: digest(self._seed, point.input, text))
        options = tuple(Option(text, _quotes(point, standing, values[text])) for text in texts)
        question = Question(point.kind, mask(point.input), options, mask(point.detail))
        return _Asked(point, question, tuple(frozenset(values[text]) for text in texts))


def _contenders(panes: Sequence[Pane]) -> list[int]:
    """The panes that questions choose among. Failed ones take part only if the rest leave no choice."""
    unfailed = [number for number, pane in enumerate(panes) if pane.status != "fail"]
    if len(unfailed) < len(panes) and len({answer_key(panes[number].content) for number in unfailed}) < 2:
        return list(range(len(panes)))
    return unfailed


def _group_sizes(point: Point, panes: Sequence[int]) -> Counter[int]:
    sizes = Counter(map(point.given.__getitem__, panes))
    del sizes[UNKNOWN]
    return sizes


def _information(sizes: Iterable[int], total: int) -> float:
    """The bits that an answer is expected to give about which of `total` candidates is right."""
    groups = list(sizes)
    unknown = total - sum(groups)
    return sum(size * math.log2(total / (size + unknown)) for size in groups) / total


def _reading_length(point: Point, values: Iterable[int]) -> int:
    return len(point.input) + len(point.detail) + sum(len(point.values[value]) for value in values)


def _quotes(point: Point, standing: Sequence[int], values: set[int]) -> tuple[str, ...]:
    holders = (pane for pane in standing if point.quotes and point.given[pane] in values)
    return tuple(sorted({quote for pane in holders for quote in point.quotes[pane]}))
