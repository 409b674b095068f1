"""A reviewer's answers in words: each by itself, and all of them as a rationale."""

from collections.abc import Iterable

from kbest_tui.model.questions import Answer, QuestionKind

_LONGEST = 80
"""How many characters of an input or an option a sentence holds. The decision stores them whole."""

_CHOSEN: dict[QuestionKind, str] = {"field": "{} is {}", "input": "{} gives {}", "test": "{} {}"}


def describe_answer(answer: Answer) -> str:
    subject = _shortened(answer.input) or "the empty input"
    if answer.said == "skip":
        return f"{subject} is left open"
    if answer.said == "none":
        return f"no option is right for {subject}"
    return _CHOSEN[answer.kind].format(subject, _shortened(answer.option) or "nothing")


def draft_rationale(answers: Iterable[Answer]) -> str:
    """The answers on one line. A skipped question is no reason, and is left out."""
    return "; ".join(describe_answer(answer) for answer in answers if answer.said != "skip")


def _shortened(text: str) -> str:
    line = " ".join(filter(None, map(str.strip, text.split("\n"))))
    return line if len(line) <= _LONGEST else f"{line[: _LONGEST - 1]}…"
