"""How verdicts read."""

from kbest_tui.layout.lines import Line, Span
from kbest_tui.layout.rows import Run
from kbest_tui.layout.sections import Passage
from kbest_tui.model.blind import Pane
from kbest_tui.model.verdicts import Verdict

_LOOKS = {"pass": ("✓", "pass"), "fail": ("✗", "fail"), "error": ("!", "warn")}
_BARE = "UNCHECKED"
"""A number with no bar to pass, or no check at all."""
_RANKED = ("·", "muted")


def badge(pane: Pane) -> Run | None:
    """What the hard oracles come to."""
    if pane.status is None:
        return None
    if pane.status == "pass" and all(v.bare for v in pane.verdicts if v.role == "hard"):
        return _BARE, "muted"
    if pane.status == "pass" and any(v.edited_tests for v in pane.verdicts if v.role == "hard"):
        return "CHANGES TESTS", "warn"
    if pane.status == "pass" and all(v.weak or v.bare for v in pane.verdicts if v.role == "hard"):
        return "WEAK PASS", "warn"
    return pane.status.upper(), f"{_LOOKS[pane.status][1]} strong"


def heading(verdict: Verdict) -> str:
    word = (
        _BARE
        if verdict.bare
        else "WEAK " * (verdict.weak and verdict.status == "pass") + verdict.status.upper()
    )
    return f"{word} {_name(verdict)}"


def verdict_lines(verdict: Verdict) -> list[Line]:
    sign, colour = _RANKED if verdict.bare else _LOOKS[verdict.status]
    name = _name(verdict)
    text = f"{name}: {verdict.detail}" if verdict.detail else name
    spans = [Span(0, len(text), "muted" if verdict.status == "pass" else ""), Span(0, len(name), colour)]
    first, *rest = Passage(text, spans).lines()
    return [
        first._replace(gutter=[(f" {sign} ", colour)]),
        *(line._replace(gutter=[("   ", "")]) for line in rest),
    ]


def full_output(pane: Pane) -> str:
    parts = (
        "\n".join(filter(None, (heading(v), v.detail, v.output and f"\n{v.output}"))) for v in pane.verdicts
    )
    return "\n\n".join(parts)


def _name(verdict: Verdict) -> str:
    return verdict.oracle if verdict.role == "hard" else f"{verdict.oracle} ({verdict.role})"
