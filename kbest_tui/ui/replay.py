"""Steps or plays through a session's events, each as it was seen. It writes nothing."""

import time
from collections.abc import Callable, Sequence

from kbest_tui.layout.lines import Line, Span, wrapped
from kbest_tui.layout.rows import Row, fit, run
from kbest_tui.layout.sections import Passage
from kbest_tui.model.errors import KbestError
from kbest_tui.review.history import EventSummary, History
from kbest_tui.ui.actions import action, hint
from kbest_tui.ui.comparing import Comparing
from kbest_tui.ui.listing import Listing, after, column
from kbest_tui.ui.page import titled
from kbest_tui.ui.prompts import Prompt
from kbest_tui.ui.reader import Reader
from kbest_tui.ui.set_view import SetView
from kbest_tui.ui.shell import Shell

_BEAT = 1.5
"""In play, the seconds for which a set shows before its outcome, and the outcome before the next set."""
_OUTCOME_ROWS = 3
_SIGNS = {
    "pick": ("●", "pass"),
    "defer": ("◌", "warn"),
    "none": ("×", "fail"),
    "resolution": ("◆", "accent"),
    "audit": ("■", "accent"),
    "undo": ("↶", "fail"),
}
_OTHER = ("·", "muted")


class Replay(Comparing):
    def __init__(self, shell: Shell, history: History) -> None:
        super().__init__(shell)
        self._history = history
        self._playing = False
        self._go(history.place_of(history.narrowed("person", ""), 0))

    def title(self, width: int) -> tuple[Row, Row]:
        history, moment = self._history, self._step.moment
        left = titled(
            (f"replay {history.name}", "muted"),
            (f"event {self._at + 1:,} of {len(history):,}", ""),
            (moment.set, "strong"),
            (" ".join(filter(None, (history.by, history.words and f"“{history.words}”"))), "warn"),
        )
        return left, [(_when(moment), "muted")]

    def hints(self) -> list[Row]:
        play = hint("p", "pause" if self._playing else "play")
        return [hint("right", "step", "← →"), play, *self.hints_for(":fFOvr")]

    def body(self, width: int, height: int) -> list[Row]:
        outcome = [row for line in self._outcome() for row in wrapped(line, width)]
        if len(outcome) > _OUTCOME_ROWS:
            outcome[_OUTCOME_ROWS - 1 :] = [fit([("   … ", "muted"), *hint("r", "shows all")], width)]
        room = height - len(outcome) - 1
        stage = self.draw_stage(width, room, self._step.winner * self._told) if self.current else []
        blank = [fit((), width)]
        return [self._timeline(width), *stage, *blank * (room - len(stage)), *(outcome if self._told else [])]

    def tick(self) -> bool:
        if not self._playing or self.shell.pages[-1] is not self or time.monotonic() < self._since + _BEAT:
            return False
        if not self._told:
            self._tell()
        elif self._at + 1 < len(self._history):
            self._go(self._at + 1)
        else:
            self._playing = False
        return True

    @action(
        "right", "l", "enter", "left", "h", group="Replay", help="Step to the next event, or the one before"
    )
    def step(self, key: str) -> None:
        self._playing = False
        to = self._at + (-1 if key in ("left", "h") else 1)
        if not 0 <= to < len(self._history):
            self._tell()
            raise KbestError("This is the last event." if to > 0 else "This is the first event.")
        self._go(to)

    @action("p", " ", group="Replay", help="Play or pause")
    def play(self) -> None:
        self._playing = not self._playing
        self._tell()

    @action("home", "end", group="Replay", help="Jump to the first event, or the last")
    def to_end(self, key: str) -> None:
        self._go(0 if key == "home" else len(self._history) - 1)

    @action(":", group="Replay", label="jump", help="Jump to an event by its number")
    def ask_number(self) -> None:
        self.mode = Prompt("Jump to event", self._jump, "jump")

    @action("f", group="Replay", label="by whom", help="Show only people's events, or the rule's, or judges'")
    def next_filter(self) -> None:
        words = self._history.words
        kinds = [by for by in ("person", "rule", "judge") if self._history.narrowed(by, words)]
        self._narrow(after(self._history.by, kinds), words)

    @action("F", group="Replay", label="filter", help="Filter by a reviewer, a set or words of a rationale")
    def ask_filter(self) -> None:
        self.mode = Prompt("Filter", lambda words: self._narrow(self._history.by, words), "filter")

    @action("O", group="Replay", label="timeline", help="List the events")
    def open_timeline(self) -> None:
        self.shell.push(Timeline(self.shell, self._history, self._at, self._go))

    @action("r", group="Replay", label="rationale", help="Open the outcome and rationale large")
    def open_rationale(self) -> None:
        self.shell.push(Reader(self.shell, "Outcome", "\n".join(line.text for line in self._outcome())))

    def _go(self, at: int) -> None:
        self._at, self._step = at, self._history.step(at)
        self.current = SetView(self.shell, self._step.view, "Tab") if self._step.view else None
        if self.current and self._step.winner:
            self.current.pane_state.bring(self._step.winner)
        self._told, self._since = not self._playing, time.monotonic()

    def _tell(self) -> None:
        self._told, self._since = True, time.monotonic()

    def _jump(self, number: str) -> None:
        if not (number.strip().isdecimal() and 1 <= int(number[:20]) <= len(self._history)):
            raise KbestError(f"Give a number from 1 to {len(self._history)}.")
        self._go(int(number) - 1)

    def _narrow(self, by: str, words: str) -> None:
        if not (narrowed := self._history.narrowed(by, words)):
            raise KbestError("No event matches that.")
        at, self._history = narrowed.place_of(self._history, self._at), narrowed
        self._go(at)

    def _outcome(self) -> list[Line]:
        moment = self._step.moment
        sign, roles = _SIGNS.get(moment.kind, _OTHER)
        lead = f"{moment.who} {self._step.words}"
        spans = [Span(0, len(lead), roles), Span(0, len(moment.who), "strong")]
        first, *rest = Passage(f"{lead}: {moment.rationale}" if moment.rationale else lead, spans).lines()
        return [
            first._replace(gutter=[(f" {sign} ", roles)]),
            *(x._replace(gutter=[("   ", "")]) for x in rest),
        ]

    def _timeline(self, width: int) -> Row:
        room = min(width // 2 - 3, 50)
        first = max(min(self._at - room // 2, len(self._history) - room), 0)
        row = [(" ‹" if first else " ", "muted")]
        for at in range(first, min(first + room, len(self._history))):
            sign, roles = _SIGNS.get(self._history.moment(at).kind, _OTHER)
            if at == self._at:
                row.append((f"[{sign if self._told else '?'}]", "strong"))
            else:
                row.append((sign if at == self._at - 1 else f"{sign} ", roles))
        return fit([*row, ("›" if first + room < len(self._history) else "", "muted")], width)


class Timeline(Listing):
    def __init__(self, shell: Shell, history: History, at: int, then: Callable[[int], None]) -> None:
        super().__init__(shell, at)
        self._history = history
        self._then = then

    def title(self, width: int) -> tuple[Row, Row]:
        return titled(("Timeline", "strong"), (self._history.name, "muted")), ()

    def size(self) -> int:
        return len(self._history)

    def rows(self, places: range, width: int) -> Sequence[Row]:
        moments = [self._history.moment(place) for place in places]
        who_width = min(max(len(moment.who) for moment in moments), width // 8)
        set_width = min(max(len(moment.set) for moment in moments), width // 5)
        return [
            [
                *column(_when(moment), 16, "faint"),
                *column(moment.who, who_width),
                *column(moment.set, set_width, "strong"),
                *column(f"{sign} {moment.kind}", 12, roles),
                run(moment.rationale, "muted"),
            ]
            for moment in moments
            for sign, roles in [_SIGNS.get(moment.kind, _OTHER)]
        ]

    def choose(self, place: int) -> None:
        self._then(place)
        self.shell.back()


def _when(moment: EventSummary) -> str:
    return f"{moment.at.astimezone():%Y-%m-%d %H:%M}"
