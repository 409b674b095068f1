"""The screen that lists the manual's pages."""

from collections.abc import Sequence

from kbest_tui import manual
from kbest_tui.layout.rows import Row
from kbest_tui.ui.screens.base import titled
from kbest_tui.ui.screens.listing import ListScreen, column
from kbest_tui.ui.screens.text import TextScreen


class ManualScreen(ListScreen):
    """Lists the manual's pages, and opens one rendered."""

    def header(self, width: int) -> tuple[Row, Row]:
        return titled(("Manual", "strong")), ()

    def row_count(self) -> int:
        return len(manual.TOPICS)

    def rows(self, places: range, width: int) -> Sequence[Row]:
        topics = (manual.topic(manual.TOPICS[place]) for place in places)
        return [[*column(topic.name, 14, "muted"), (topic.title, "")] for topic in topics]

    def open_row(self, place: int) -> None:
        from kbest_tui.layout.manual_page import manual_section

        topic = manual.topic(manual.TOPICS[place])
        self.app.push_screen(
            TextScreen(topic.title, topic.text, lambda width: manual_section(topic.text, width))
        )
