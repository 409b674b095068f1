"""What a reviewer is told about a set besides its brief and source."""

from collections.abc import Iterator

from kbest_tui.layout.grid import grid_lines
from kbest_tui.layout.lines import Line, Span
from kbest_tui.layout.sections import Passage, Section
from kbest_tui.review.item import Note, ReviewItem
from kbest_tui.ui.keys import hint
from kbest_tui.ui.views.brief_panel import Panel

_HEADLINE = 38
"""The longest status that the header has room for at 80 columns."""


def headline(item: ReviewItem) -> str:
    """The status, as much of it as goes in the header. The rest of a longer one goes in a panel."""
    return item.status if len(item.status) <= _HEADLINE else item.status.partition(":")[0]


def panels_for(item: ReviewItem, welcome: str = "") -> list[Panel]:
    """The panels that stand below the brief and the source."""
    why = item.status.removeprefix(headline(item)).lstrip(": ")
    tests = grid_lines(item.tests, hint("tests", "code")) if item.tests else []
    panels = (
        Panel("Why", Section.of("", [Line(why, roles="warn")] if why else [])),
        Panel("Tests", Section.of("", tests), "tests"),
        Panel("Notes", notes_section(item), "notes"),
        Panel("Demo", Section.of("", [Line(welcome, roles="accent")] if welcome else [])),
    )
    return [panel for panel in panels if panel.section.texts]


def notes_section(item: ReviewItem) -> Section:
    """Each note on the set, with its writer in bold and its legend muted."""
    return Section.of("notes", [line for note in item.notes for line in _lines(note)])


def _lines(note: Note) -> Iterator[Line]:
    text, lead = str(note), len(note.who) + 1 + len(note.did)
    legend = Span(len(text.removesuffix(f"({note.legend})")), len(text), "muted")
    yield from Passage(text, [Span(0, lead, "accent"), Span(0, len(note.who), "strong"), legend]).lines()
