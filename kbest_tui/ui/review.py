"""The page on which sets are decided, in a review, a resolution or an audit."""

import time
from contextlib import suppress

from msgspec.structs import replace

from kbest_tui.layout.rows import Row, width_of
from kbest_tui.model.blind import BlindSet
from kbest_tui.model.errors import KbestError
from kbest_tui.review.controller import ReviewController
from kbest_tui.review.decide import Choice
from kbest_tui.rules.answers import is_empty
from kbest_tui.ui.actions import DIGITS, action, hint
from kbest_tui.ui.comparing import Comparing
from kbest_tui.ui.finished import finished
from kbest_tui.ui.notes import headline, notes_section
from kbest_tui.ui.page import titled
from kbest_tui.ui.prefetch import SetCache
from kbest_tui.ui.prompts import Prompt
from kbest_tui.ui.reader import Reader
from kbest_tui.ui.shell import Shell

_STOCK = {
    "pick": (
        "The only correct one",
        "Correct, and the clearest",
        "Correct, and the simplest",
        "The most complete",
    ),
    "defer": ("Needs someone who knows the subject", "The brief is ambiguous", "Needs to be run first"),
    "equal": ("The same answer in other words", "All correct, with nothing to choose between them"),
    "none": ("All are wrong", "None answers the brief", "All are incomplete"),
}


class Review(Comparing):
    def __init__(
        self, shell: Shell, controller: ReviewController, welcome: str = "", *, closes: bool = False
    ) -> None:
        """`closes` ends the program after the last decision, without waiting for more sets."""
        super().__init__(shell)
        self._controller = controller
        self._closes = closes
        self._set_cache = SetCache(shell)
        self._opened = 0.0
        self._chosen = ""
        self._queued = False
        self._follow_desk(welcome)

    def title(self, width: int) -> tuple[Row, Row]:
        controller, item = self._controller, self._controller.item
        name = controller.name if controller.job == "review" else f"{controller.job} {controller.name}"
        if not item:
            return titled((name, "")), titled((controller.who, "muted"))
        place = (
            f"set {controller.done_count + 1:,} of {controller.done_count + controller.waiting:,}"
            if self._queued
            else "off the queue"
        )
        parts = [
            (_short(name), "muted"),
            (place, ""),
            (_short(item.view.title), "strong"),
            (headline(item), "warn"),
        ]
        left = [(f"{more:,} left" if (more := controller.waiting - self._queued) else "", "muted")]
        # Where room is short, the session's name goes first and the count next, before the reason is cut.
        choices = ((titled(*parts), left), (titled(*parts[1:]), left), (titled(*parts[1:]), left[:0]))
        return next((c for c in choices if width_of(c[0]) + width_of(c[1]) <= width), choices[-1])

    def body(self, width: int, height: int) -> list[Row]:
        if not self.current:
            return finished(self._controller, width, height)
        return self.draw_stage(width, height, self._chosen if self.is_typing else "")

    def hints(self) -> list[Row]:
        if not self.current:
            skipped = [hint("s", "take up the skipped")] * bool(self._controller.skipped)
            return [
                *skipped,
                *self.hints_for(
                    "u" * bool(self._controller.done_count) + "a" * bool(self._controller.decided) + "O"
                ),
            ]
        shown = len(self.current.pane_state.on_screen)
        checked = any(pane.verdicts for pane in self.current.view.panes)
        pick = hint("", "stays on" if self._duel_goes_on else "pick", f"1-{shown}" if shown > 1 else "1")
        return [pick, *self.hints_for(f"d=xsuO-cz{'o' * checked}t/")]

    def tick(self) -> bool:
        with suppress(KbestError):  # Such as a session.toml that is half edited. The next write will say.
            if self._controller.poll():
                self._follow_desk()
                if change_notice := self._controller.change_notice():
                    self.say(change_notice, "warn strong")
                return True
        return False

    def idle(self) -> None:
        super().idle()
        if self.current and not self.current.is_working:
            self._set_cache.work_ahead(self._controller.look_ahead, self.rehearse)

    @action(*DIGITS, group="Decide", help="Pick that pane of those on screen")
    def pick(self, key: str) -> None:
        pane_state = self.stage.pane_state
        if int(key) > len(pane_state.on_screen):
            raise KbestError(f"There is no pane {key} on screen.")
        label = pane_state.on_screen[int(key) - 1]
        if self._duel_goes_on:
            pane_state.strike(next(other for other in pane_state.pair if other != label))
            self.say(f"{label} stays on. The rationale comes with the last pair.")
            return
        pane = self.stage.view.pane(label)
        doubts = (
            ["it is empty"] if is_empty(pane.content) else ["it failed a check"] * (pane.status == "fail")
        )
        doubts += [f"{len(pane_state.unseen)} unseen"] * bool(pane_state.unseen)
        self._ask(f"Pick {label}", Choice("pick", label), ", ".join(doubts))

    @action("d", group="Decide", label="defer", help="Defer, for `kbest resolve`")
    def defer(self) -> None:
        self._ask("Defer", Choice("defer"))

    @action("=", group="Decide", label="equal", help="Defer as equally good")
    def equal(self) -> None:
        self._ask("Equally good", Choice("defer", equal=True))

    @action("x", group="Decide", label="none is right", help="Say that no candidate is right")
    def none(self) -> None:
        self._ask("None is right", Choice("none"))

    @action("s", group="Decide", label="skip", help="Skip with no record; at the end, take up the skipped")
    def skip(self) -> None:
        self._set_cache.wait()
        if self.current:
            self._controller.skip()
        else:
            self._controller.take_up_skipped()
        self._follow_desk()

    @action("u", group="Decide", label="undo", help="Undo your last decision, even one from before a restart")
    def undo(self) -> None:
        if self.current and self.current.pane_state.duelling:
            raise KbestError("Nothing was undone: Esc leaves two at a time, and + brings the others back.")
        self._set_cache.wait()
        self._controller.undo()
        self._follow_desk()
        self.say(f"Undone. {_short(self.stage.view.title)} is yours to decide again.")

    @action(
        "t",
        group="Decide",
        label="two at a time",
        help="Take them two at a time: 1 or 2 stays on, to the last pair",
    )
    def duel(self) -> None:
        pane_state = self.stage.pane_state
        if len(pane_state.standing) < 3:
            raise KbestError("Taking two at a time needs three or more candidates.")
        pane_state.pair_up(*pane_state.standing[:2], duel=True)

    @action("r", group="Session", label="notes", help="Open the notes on this set large")
    def open_notes(self) -> None:
        if not (item := self._controller.item) or not item.notes:
            raise KbestError("There are no notes on this set for you to read.")
        section = notes_section(item)
        self.shell.push(Reader(self.shell, "Notes", "\n".join(section.texts), lambda _: section))

    @action(
        "a",
        group="Session",
        label="authors",
        help="Show authors, scores, votes and judges for the set just decided",
    )
    def reveal(self) -> None:
        title, text = self._controller.reveal(peek=False)
        self.shell.push(Reader(self.shell, f"Authors of {title}   (this look is logged)", text))

    @action("P", group="Session", help="Peek at them before deciding; the log records the peek")
    def peek(self) -> None:
        title, text = self._controller.reveal(peek=True)
        self.shell.push(Reader(self.shell, f"Authors of {title}   (this peek is logged)", text))

    @action("R", group="Session", help="Open this set afresh, with any new candidates, verdicts and notes")
    def reopen(self) -> None:
        self._open(self.stage.view.id)

    @action("O", group="Session", label="overview", help="List all sets, to filter, search and open any")
    def overview(self) -> None:
        from kbest_tui.ui.overview import OverviewPage

        here = self.current.view.id if self.current else ""
        self.shell.push(OverviewPage(self.shell, self._controller.overview, here, self._open))

    @property
    def _duel_goes_on(self) -> bool:
        pane_state = self.stage.pane_state
        return pane_state.duelling and not pane_state.zoomed and len(pane_state.standing) > 2

    def _ask(self, what: str, choice: Choice, doubts: str = "") -> None:
        stock = _STOCK["equal" if choice.equal else choice.outcome]
        view = self.stage.view
        self._chosen = choice.label
        self.mode = Prompt(
            f"{what} ({doubts}), why?" if doubts else f"{what}, why?",
            lambda rationale: self._record(view, what, replace(choice, rationale=rationale)),
            "record",
            lambda: list(dict.fromkeys([*self._controller.recent_rationales()[:5], *stock])),
        )

    def _record(self, view: BlindSet, what: str, choice: Choice) -> None:
        if self._controller.needs_rationale and not choice.rationale.strip():
            raise KbestError("Say why in a few words. Tab suggests some; Esc cancels.")
        self._set_cache.wait()
        try:
            decision = self._controller.record(replace(choice, seconds=time.monotonic() - self._opened))
        except KbestError as error:
            raise KbestError(f"Not recorded. {error}. Enter tries again.") from error
        self.mode, self._chosen = None, ""
        self._controller.move_on(decision)
        self._follow_desk()
        if self._controller.counts(decision):
            self.say(f"✓ {_short(view.title)}: {what}.   u undoes it, a shows the authors", "pass")
        else:
            self.say(
                f"Logged, but it does not count: {_short(view.title)} has new candidates.", "warn strong"
            )
        if self._closes and not self.current:
            self.shell.quit()

    def _open(self, set_id: str) -> None:
        self._set_cache.wait()
        self._controller.open(set_id)
        self._follow_desk()

    def _follow_desk(self, welcome: str = "") -> None:
        self._queued = bool(self._controller.item and self._controller.is_waiting)
        if (stage := self._set_cache.get(self._controller.item, welcome)) is not self.current:
            self.current, self._opened, self.shift = stage, time.monotonic(), 0


def _short(text: str, most: int = 28) -> str:
    return text if len(text) <= most else f"{text[: most - 1]}…"
