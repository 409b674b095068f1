"""The base of the screens that show a set, with the keys that open a part of it large."""

from typing import ClassVar

from textual.binding import BindingType

from kbest_tui.layout.conversation import whole_brief
from kbest_tui.layout.rows import Row
from kbest_tui.layout.sections import Passage
from kbest_tui.layout.syntax import file_suffix
from kbest_tui.layout.verdicts import full_output
from kbest_tui.model.errors import KbestError
from kbest_tui.ui.keys import bind, group
from kbest_tui.ui.screens.base import BaseScreen
from kbest_tui.ui.screens.text import TextScreen
from kbest_tui.ui.widgets.set_body import SetBody


class SetScreen(BaseScreen):
    """A screen whose body is a `SetBody`. Review and replay build on it."""

    BINDINGS: ClassVar[list[BindingType]] = group(
        "Open",
        bind("brief", "b", "open_brief", "Open the brief and criteria large"),
        bind("source", "e", "open_source", "Open the source large, with the quotes highlighted"),
        bind("output", "o", "open_output", "Open the oracles' full output"),
        bind(
            "editor", "E", "open_editor", "Open a candidate, masked and read-only, in `$EDITOR` or `$PAGER`"
        ),
    )

    body: SetBody

    def status(self, width: int) -> tuple[Row, Row]:
        return self.body.status(), ()

    def work_ahead(self) -> None:
        self.body.start_slow_work()

    def action_open_brief(self) -> None:
        view = self.body.set_view.view
        if not (view.brief or view.criteria):
            raise KbestError("This set has no brief.")
        text = "\n\n".join(filter(None, (whole_brief(view), view.criteria and f"Criteria: {view.criteria}")))
        self.app.push_screen(TextScreen("Brief", text))

    def action_open_source(self) -> None:
        panel, text = self.body.set_view.brief_panel, self.body.set_view.view.source
        if not text:
            raise KbestError("This set has no source.")
        line = max(next(iter(panel.quote_lines), 0) - 2, 0)
        self.app.push_screen(TextScreen("Source", text, lambda _: panel.source, line))

    def action_open_output(self) -> None:
        state = self.body.panes
        panes = map(self.body.set_view.view.pane, [state.focus] if state.focus else state.on_screen)
        text, colours = full_output(panes)
        if not text:
            raise KbestError("No oracle has anything to show here.")
        self.app.push_screen(TextScreen("Oracle output", text, lambda _: Passage(text, colours).section()))

    def action_open_editor(self) -> None:
        self.body.with_pane("Open which in the editor?", self._open_in_editor)

    def _open_in_editor(self, label: str) -> None:
        from kbest_tui.ui.editor import open_read_only

        view = self.body.set_view.view
        pane = view.pane(label)
        suffix = ".diff" if pane.content.patch else file_suffix(view.language)
        open_read_only(self.app, f"candidate-{label}{suffix}", self.body.text_of(pane))
