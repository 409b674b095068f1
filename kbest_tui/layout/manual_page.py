"""A page of the manual, rendered by Rich."""

from typing import ClassVar

from msgspec.structs import replace
from rich.console import Console, ConsoleOptions, RenderResult
from rich.markdown import Markdown, TableElement
from rich.segment import Segment
from rich.style import Style
from rich.table import Table
from rich.theme import Theme

from kbest_tui.layout.lines import Line
from kbest_tui.layout.sections import Section

# Rich is asked for roles, not colours: each element's style carries the name of one.
_ROLES = {
    "heading": ("h1", "h2", "h3", "h4", "h5", "h6", "table.header"),
    "strong": ("strong",),
    "em": ("em", "block_quote"),
    "string": ("code", "code_block"),
    "strike": ("s",),
    "accent": ("item.bullet", "item.number", "link"),
    "muted": ("link_url", "hr", "table.border"),
}
_THEME = Theme(
    {f"markdown.{name}": Style(meta={role: 1}) for role, names in _ROLES.items() for name in names}
)


class _Table(TableElement):
    def __rich_console__(self, console: Console, options: ConsoleOptions) -> RenderResult:
        """Wrap long cells, which Rich would cut short."""
        for table in super().__rich_console__(console, options):
            for column in table.columns if isinstance(table, Table) else ():
                column.overflow = "fold"
            yield table


class _Markdown(Markdown):
    elements: ClassVar = {**Markdown.elements, "table_open": _Table}


def manual_section(text: str, width: int) -> Section:
    """The page's lines at that width."""
    console = Console(width=max(width, 10), theme=_THEME, emoji=False, markup=False, highlight=False)
    rows = console.render_lines(_Markdown(text, hyperlinks=False, code_theme="ansi_dark"), pad=False)
    return Section.of("markdown", [_line(row) for row in rows])


def _line(segments: list[Segment]) -> Line:
    line = Line.of([(text, " ".join(style.meta) if style else "") for text, style, _ in segments])
    return replace(line, text=line.text.rstrip())
