"""All of a session's sets, in a list."""

from bisect import bisect_left
from collections.abc import Callable, Sequence

from kbest_tui.layout.rows import Row, run
from kbest_tui.review.overview import SEALED, Overview
from kbest_tui.session.index.queries import Summary
from kbest_tui.ui.actions import action
from kbest_tui.ui.listing import Listing, after, column
from kbest_tui.ui.page import titled
from kbest_tui.ui.prompts import Prompt
from kbest_tui.ui.shell import Shell

_STATES = {
    "open": ("○", ""),
    "picked": ("●", "pass"),
    "none": ("×", "muted"),
    "deferred": ("◌", "warn"),
    "disputed": ("≠", "fail"),
    SEALED: ("◇", "accent"),
}


class OverviewPage(Listing):
    def __init__(self, shell: Shell, overview: Overview, here: str, then: Callable[[str], None]) -> None:
        super().__init__(shell, overview.number_of(here) - 1)
        self._overview = overview
        self._then = then
        self._state = self._reason = self._words = ""
        self._numbers = overview.numbers()
        self._version = overview.version

    def title(self, width: int) -> tuple[Row, Row]:
        filters = (self._state, self._reason, self._words and f"“{self._words}”")
        return titled(("Overview", "strong"), *((words, "warn") for words in filters)), ()

    def status(self) -> Row:
        return [("   ".join(f"{count:,} {words}" for words, count in self._overview.tally()), "muted")]

    def hints(self) -> list[Row]:
        return self.hints_for(["enter", "f", "r", "/"])

    def size(self) -> int:
        return len(self._numbers)

    def rows(self, places: range, width: int) -> Sequence[Row]:
        summaries = self._overview.summaries(self._numbers[places.start : places.stop])
        names = [self._overview.masked(summary.id) for summary, _ in summaries]
        name_width = min(max(map(len, names), default=0), width // 3)
        return [self._row(*summary, name, name_width) for summary, name in zip(summaries, names, strict=True)]

    def choose(self, place: int) -> None:
        [(summary, _)] = self._overview.summaries([self._numbers[place]])
        self._then(summary.id)
        self.shell.back()

    def tick(self) -> bool:
        if changed := self._version != self._overview.version:
            self._filter()
        return changed

    @action("f", group="Filter", label="state", help="Show only the next state")
    def next_state(self) -> None:
        self._state, self._reason = after(self._state, self._overview.filters()[0]), ""
        self._filter()

    @action("r", group="Filter", label="reason", help="Show only the next reason for deferring")
    def next_reason(self) -> None:
        self._state, self._reason = "", after(self._reason, self._overview.filters()[1])
        self._filter()

    @action(
        "/", group="Filter", label="search", help="Search the ids and the start of the briefs and sources"
    )
    def ask_search(self) -> None:
        self.mode = Prompt("Search", self._search_for, "filter")

    def _search_for(self, words: str) -> None:
        self._words = words
        self._filter()

    def _filter(self) -> None:
        here = self._numbers[self.cursor] if self._numbers else 0
        self._version = self._overview.version
        self._numbers = self._overview.numbers(self._state, self._reason, self._words)
        self.cursor = bisect_left(self._numbers, here)

    def _row(self, summary: Summary, state: str, name: str, name_width: int) -> Row:
        sign, roles = _STATES[state]
        why = summary.reason or (f"by {summary.by}" if state in ("picked", SEALED) else "")
        return [
            *column(f"{summary.number:>{len(str(self._numbers[-1]))}}", len(str(self._numbers[-1])), "faint"),
            *column(name, name_width, "strong"),
            *column(f"{sign} {state}", 10, roles),
            *column(why, 13, "muted"),
            run(" ".join(self._overview.masked(summary.gist).split()), "muted"),
        ]
