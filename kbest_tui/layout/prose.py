"""The section for a candidate's text or code."""

from kbest_tui.layout.lines import Line
from kbest_tui.layout.sections import Passage, Section
from kbest_tui.layout.syntax import Painter
from kbest_tui.model.candidates import is_code


def text_section(text: str, language: str, *, coloured: bool = True) -> Section:
    """A text's lines, coloured by its language and numbered if that is code."""
    passage = Passage(text)
    painter = Painter(passage.texts, language)
    # A fixed least width, so that rivals' code starts in the same column.
    digits = max(len(str(len(passage.texts))), 2) if is_code(language) else 0

    def line(at: int) -> Line:
        number = [(f"{passage.numbers[at] or '':>{digits}} ", "gutter faint")] if digits else []
        return Line(passage.texts[at], painter.spans(at) if coloured else (), number)

    return Section("text", passage.texts, line, keys=list(map(str.rstrip, passage.texts)))
