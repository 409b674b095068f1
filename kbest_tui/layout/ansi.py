"""Colour codes in a check's output, turned into spans."""

import re
from collections.abc import Iterator

from kbest_tui.layout.lines import Span

_CODE = re.compile(r"\x1b\[([\d;]{0,60})m|\x1b\[[012]?K|\x1b\(B")
"""Colour and weight, and the two codes that programs send with them. All others are drawn as symbols."""
_COLOURS = ("muted", "fail", "pass", "warn", "accent", "keyword", "builtin", "")
"""The role for each of a terminal's eight colours. With no backgrounds, no code can make text invisible."""
_WEIGHTS = {1: "strong", 2: "muted", 3: "em", 22: "", 23: ""}


def coloured(text: str) -> tuple[str, list[Span]]:
    """The text without its colour codes, and the spans that they coloured."""
    pieces: list[str] = []
    spans: list[Span] = []
    colour = weight = ""
    length = 0
    for at, part in enumerate(_CODE.split(text)):
        if at % 2 == 0:
            if part and (colour or weight):
                spans.append(Span(length, length + len(part), f"{weight} {colour}".strip()))
            pieces.append(part)
            length += len(part)
        elif part is not None:
            colour, weight = _after(part, colour, weight)
    return "".join(pieces), spans


def _after(code: str, colour: str, weight: str) -> tuple[str, str]:
    """The colour and weight in force after a code with these parameters."""
    numbers = (int(number or 0) for number in code.split(";"))
    for number in numbers:
        if number == 0:
            colour = weight = ""
        elif number == 39:
            colour = ""
        elif number in (38, 48):
            extended = _extended_colour(numbers)
            colour = extended if number == 38 else colour
        elif number // 10 in (3, 9) and number % 10 < len(_COLOURS):
            colour = _COLOURS[number % 10]
        else:
            weight = _WEIGHTS.get(number, weight)
    return colour, weight


def _extended_colour(numbers: Iterator[int]) -> str:
    """The role nearest to one of 256 colours, or to one given as red, green and blue."""
    from rich.color import Color, ColorSystem

    if next(numbers, 0) == 2:
        colour = Color.from_rgb(*(next(numbers, 0) % 256 for _ in range(3)))
    else:
        colour = Color.from_ansi(next(numbers, 0) % 256)
    return _COLOURS[(colour.downgrade(ColorSystem.STANDARD).number or 0) % len(_COLOURS)]
