"""A question, drawn in place of a set's panes."""

from collections.abc import Iterator, Sequence
from functools import partial
from itertools import zip_longest

from kbest_tui.layout.excerpts import Excerpts
from kbest_tui.layout.lines import Line, runs, wrapped
from kbest_tui.layout.questions import asking_lines, option_lines
from kbest_tui.layout.rows import Row, fit, joined, width_of
from kbest_tui.layout.scroll_groups import Position, ScrollGroup, Viewport
from kbest_tui.layout.sections import Section
from kbest_tui.model.questions import Question, QuestionState
from kbest_tui.text.cells import counted
from kbest_tui.ui.keys import CLICK_ROLE, hint
from kbest_tui.ui.views.boxes import FRAME, Box, out_of_sight
from kbest_tui.ui.views.tile import Tile

NUMBERED = 9
"""How many options have a digit at one time."""

_BADGE = 5
_GAP = 4


class QuestionView:
    """Draws one question in a frame: what is asked, then its options, side by side where they fit."""

    def __init__(self, question: Question, state: QuestionState, excerpts: Excerpts, language: str) -> None:
        self.first = 0
        """The index of the option that the digit 1 stands for."""
        self._state = state
        self._asking = asking_lines(question, language)
        self._options = option_lines(question.options)
        self.shows_source = False
        for lines, option in zip(self._options, question.options, strict=True):
            if question.kind == "field" and (excerpt := list(excerpts.lines(option))):
                lines += excerpt
                self.shows_source = True
        self._laid_for: tuple[int, int, int] | None = None
        self._group = ScrollGroup.of(Section.of(""))
        self._viewport = Viewport(1, 1)

    def option_for(self, digit: int) -> int | None:
        """The index of the option that a digit stands for now, if any."""
        index = self.first + digit - 1
        return index if index < len(self._options) else None

    def turn(self, step: int) -> None:
        """Move the digits to the next nine options, or the nine before."""
        pages = -(-len(self._options) // NUMBERED)
        self.first = (self.first // NUMBERED + step) % pages * NUMBERED

    def scroll_groups(self) -> list[tuple[ScrollGroup, Viewport]]:
        return [(self._group, self._viewport)]

    def draw(self, viewport: Viewport) -> list[Tile]:
        inner = viewport._replace(width=viewport.width - FRAME, height=max(viewport.height - 2, 1))
        if self._laid_for != (inner.width, inner.height, self.first):
            self._lay_out(inner)
        self._viewport = inner = inner._replace(height=self._group.height(inner))
        [window] = self._group.windows(inner)
        box, state = Box(viewport.width, "focus"), self._state
        left = [(f"{counted(len(state.standing), 'candidate')} standing", "muted")]
        rows = [
            box.top([(f"Question {len(state.answers) + 1}", "heading")], left),
            *box.scrolled(window, inner.height),
            box.bottom(joined([out_of_sight(window), self._turning_hint()], ("   ", ""))),
        ]
        return [Tile(rows, viewport.width, on_scroll=partial(self._group.scroll, viewport=inner))]

    def _turning_hint(self) -> Row:
        return hint("turn-right", "numbers the other options") if len(self._options) > NUMBERED else ()

    def _lay_out(self, viewport: Viewport) -> None:
        self._laid_for = viewport.width, viewport.height, self.first
        blocks = [self._numbered(index, lines) for index, lines in enumerate(self._options)]
        is_tall = any(len(block) > 1 for block in blocks)
        room = viewport.height - len(self._asking)
        roomy = room >= len(blocks) + 3
        lines = [*([Line()] if roomy else []), *self._asking, Line()]
        widest = max(width_of([*line.gutter, *runs(line)]) for block in blocks for line in block)
        columns = min((viewport.width - 1 + _GAP) // (widest + _GAP), len(blocks)) or 1
        if not is_tall:
            # A plain list is the easiest to search, so it takes no more columns than it must.
            columns = min(columns, -(-len(blocks) // max(min(room - 1, NUMBERED), 1)))
        first_line = 0
        for indexes in _rows_of(len(blocks), columns, across=is_tall):
            if self.first in indexes and self.first:
                first_line = len(lines)
            row = [blocks[index] for index in indexes]
            lines += row[0] if columns == 1 else _side_by_side(row, widest + _GAP)
            if is_tall:
                lines.append(Line())
        if is_tall != roomy:
            lines = [*lines, Line()] if roomy else lines[:-1]
        self._group = ScrollGroup.of(Section.of("question", lines))
        if not self._group.is_in_view(Position(first_line), viewport):
            self._group.show(Position(first_line), viewport, lead=0)

    def _numbered(self, index: int, lines: Sequence[Line]) -> list[Line]:
        digit = index - self.first + 1
        badge = [("  ·  ", "faint")]
        if 1 <= digit <= NUMBERED:
            badge = [(f" {digit} ", f"badge {CLICK_ROLE}pick-{digit}"), ("  ", "")]
        indent = [(" " * _BADGE, "")]
        return [
            line._replace(gutter=[*(indent if number else badge), *line.gutter])
            for number, line in enumerate(lines)
        ]


def _rows_of(count: int, columns: int, *, across: bool) -> list[range]:
    """The indexes in each row of a grid that is filled across its rows, or else down its columns."""
    rows = -(-count // columns)
    if across:
        return [range(start, min(start + columns, count)) for start in range(0, count, columns)]
    return [range(start, count, rows) for start in range(rows)]


def _side_by_side(blocks: Sequence[Sequence[Line]], width: int) -> Iterator[Line]:
    for level in zip_longest(*blocks, fillvalue=Line()):
        *others, last = level
        cells = [run for line in others for run in wrapped(line, width)[0]]
        yield Line.of([*cells, *fit(wrapped(last, width)[0], width)[:-1]])
