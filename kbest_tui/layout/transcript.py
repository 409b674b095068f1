"""The blind view as plain text, one candidate after another, with nothing wrapped or folded."""

from collections.abc import Iterator

from kbest_tui.layout.pane_content import PaneContent
from kbest_tui.layout.rows import plain
from kbest_tui.layout.sections import Section
from kbest_tui.layout.verdicts import heading
from kbest_tui.model.blind import BlindSet, Pane
from kbest_tui.text.cells import one_line, visible

_INDENT = "    "
"""Sets outside text apart, so that no candidate can pass a line of its own for one of kbest's."""


def transcript(view: BlindSet, status: str = "") -> Iterator[str]:
    yield "   ".join(filter(None, (f"Set {one_line(view.title)}", f"view {view.token}", one_line(status))))
    for name, text in (("Brief", view.brief), ("Criteria", view.criteria), ("Source", view.source)):
        if text:
            yield from ("", name, *_indented(text))
    tables = PaneContent(view)
    for pane in view.panes:
        yield from ("", f"Candidate {pane.label}")
        for verdict in pane.verdicts:
            first, *rest = verdict.detail.split("\n")
            yield f"  {one_line(heading(verdict))}{': ' * bool(first)}{one_line(first)}"
            yield from (row for line in rest for row in _indented(line))
        yield from _indented(pane_text(tables, pane))


def pane_text(tables: PaneContent, pane: Pane) -> str:
    sections = (section for (section,) in tables.table([pane], whole=True))
    body = pane.content.text or pane.content.patch
    return "\n".join(body if s.name == "text" and body else _text(s) for s in sections if s.texts)


def _text(section: Section) -> str:
    lines = map(section.line, range(len(section.texts)))
    return "\n".join(plain(line.gutter) + line.text for line in lines)


def _indented(text: str) -> list[str]:
    return [_INDENT + line if line else "" for line in visible(text).removesuffix("\n").split("\n")]
