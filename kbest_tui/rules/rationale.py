"""A reviewer's answers in words: each by itself, and all of them as a rationale."""

from collections.abc import Sequence

from kbest_tui.model.questions import Answer, QuestionKind

_LONGEST = 80
"""How many characters of an input or an option a sentence holds. The decision stores them whole."""

_CHOSEN: dict[QuestionKind, str] = {"field": "{} is {}", "input": "{} gives {}", "test": "{} {}"}


def describe_answer(answer: Answer) -> str:
    """The answer as a short clause, such as "total is 1800"."""
    subject = _shortened(answer.input) or "running it"
    if answer.said == "skip":
        return f"{subject}: skipped"
    if answer.said == "none":
        return f"{subject}: no option is right"
    return _CHOSEN[answer.kind].format(subject, _shortened(answer.option) or "nothing")


def draft_rationale(answers: Sequence[Answer], picked: str = "") -> str:
    """The answers on one line, less the skips. They are no reason to pick a pane that they struck out."""
    if any(picked in answer.struck for answer in answers):
        return ""
    return "; ".join(describe_answer(answer) for answer in answers if answer.said != "skip")


def _shortened(text: str) -> str:
    line = " / ".join(filter(None, map(str.strip, text.split("\n"))))
    return line if len(line) <= _LONGEST else f"{line[: _LONGEST - 1]}…"
