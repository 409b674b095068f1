"""Keeps a model's reasoning, in `<think>` blocks, apart from its answer."""

import re

from msgspec.structs import replace

from kbest_tui.model.candidates import Content

_MARKS = re.compile(
    r"(?P<fence>^[ \t]*```)|(?P<open>^[ \t\ufeff]*<(?P<tag>think|thinking)>)"
    r"|(?P<close>^</think>|</think>(?=[ \t]*\r?$))",
    re.MULTILINE | re.IGNORECASE,
)
_BLANK_LINES = re.compile(r"(?:[ \t]*\r?\n)+| ?")


def reasoning_spans(text: str) -> list[tuple[int, int]]:
    """Where the reasoning lies in a text, with its tags and the blank lines after it.

    A block starts a line, outside any code fence. One that opens the text and never closes was cut off, so
    it runs to the end. A lone closing tag ends reasoning whose opening tag was part of the prompt.
    """
    if ">" not in text or ("think>" not in (lowered := text.lower()) and "thinking>" not in lowered):
        return []
    spans: list[tuple[int, int]] = []
    at, fenced = 0, False
    while mark := _MARKS.search(text, at):
        at = mark.end()
        if mark["fence"]:
            fenced = not fenced
        elif mark["open"] and not fenced:
            closing = re.compile(f"</{mark['tag']}>", re.IGNORECASE).search(text, at)
            if not closing:
                return spans if text[: mark.start()].strip() else [(0, len(text))]
            at = _past_blank_lines(text, closing.end())
            spans.append((mark.start(), at))
        elif mark["close"] and not fenced and not spans and "<think>" not in text[:at].lower():
            at = _past_blank_lines(text, at)
            spans.append((0, at))
    return spans


def answer_text(text: str) -> str:
    """The text without its reasoning."""
    spans = reasoning_spans(text)
    if not spans:
        return text
    starts, ends = zip(*spans, strict=True)
    return "".join(text[start:end] for start, end in zip((0, *ends), (*starts, len(text)), strict=True))


def without_reasoning(content: Content) -> Content:
    """The content as oracles and judges are given it."""
    if not content.text or (answer := answer_text(content.text)) == content.text:
        return content
    return replace(content, text=answer)


def _past_blank_lines(text: str, at: int) -> int:
    found = _BLANK_LINES.match(text, at)
    return found.end() if found else at
