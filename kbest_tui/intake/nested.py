"""Finds the output or the brief within a column of objects, whose other keys are not for a reviewer."""

from kbest_tui.intake.chat import turns_of
from kbest_tui.intake.columns import Columns
from kbest_tui.intake.paths import finds
from kbest_tui.intake.summary import listed
from kbest_tui.intake.unclear import Maps, Unclear
from kbest_tui.intake.vocabulary import GIVEAWAY, OUTPUTS

_OF_A_RESPONSE = ("choices", "model", "model_version", "usage", "finish_reason", "stop_reason")
_REPLIES = ("message.role && message", "candidates[0].content")
"""Where the responses of Ollama and Gemini hold a reply."""
_STOP_REASONS = (
    *("choices[0].finish_reason", "candidates[0].finish_reason", "finish_reason", "stop_reason"),
    *("done_reason", "incomplete_details.reason"),
)


def output_paths(columns: Columns, name: str) -> Maps:
    """The paths of the output in a column. If that holds a provider's responses, they lead to the replies."""
    path, inner = columns.path(name), Columns(columns.values(name))
    if not any(key in inner for key in _OF_A_RESPONSE):
        return {"text": path}
    reason = _first_found(_STOP_REASONS, inner)
    cut_off = {"cut_off": f"{path}.{reason}"} if reason else {}
    if reply := _first_found(_REPLIES, inner):
        return {"text": f"({path} | {reply}) || {path}"} | cut_off
    texts = [key for key in OUTPUTS if key in inner]
    if not texts or "role" in inner or "object" in inner:
        return {"text": path} | cut_off
    raise Unclear(
        f"`{columns.key(name)}` holds {listed(inner.keys(inner))}, which may be an output or describe one.",
        [*({"text": f"{path}.{inner.path(key)}"} for key in texts), {"text": path}],
    )


def refuse_brief_with_answer(columns: Columns, name: str) -> None:
    """Refuse a brief that is an object, if one of its keys may give the answer away."""
    inner = Columns(value for value in columns.values(name) if not turns_of(value, "user"))
    if answers := list(filter(GIVEAWAY.search, inner)):
        path = columns.path(name)
        others = inner.spelt(",".join(key for key in inner if key not in answers))
        raise Unclear(
            f"`{columns.key(name)}` holds {listed(inner.keys(answers))}, which may give the answer away.",
            [{"brief": f"{path}.{others}"}, {"brief": path}],
        )


def _first_found(paths: tuple[str, ...], columns: Columns) -> str:
    return next((path for path in paths if any(finds(path, row) for row in columns.rows)), "")
