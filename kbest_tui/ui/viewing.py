"""A page that shows one set, in any of its views."""

from collections.abc import Callable
from itertools import islice

from kbest_tui.layout.comparison import View
from kbest_tui.layout.rows import Row, joined
from kbest_tui.layout.scroll_groups import ScrollGroup, Viewport
from kbest_tui.layout.transcript import pane_text
from kbest_tui.layout.verdicts import full_output
from kbest_tui.model.candidates import is_code
from kbest_tui.model.errors import KbestError
from kbest_tui.text.cells import counted
from kbest_tui.ui.actions import DIGITS, action, hint
from kbest_tui.ui.prompts import Question
from kbest_tui.ui.reader import Reader
from kbest_tui.ui.scrolling import Scrolling
from kbest_tui.ui.set_view import SetView
from kbest_tui.ui.shell import Shell

_LONGEST_PROSE = 50_000
"""Markdown cannot be rendered a screen at a time."""
_VIEW_NAMES = {"differences": "differences", "full": "full text", "rendered": "Markdown"}


class Viewing(Scrolling):
    def __init__(self, shell: Shell) -> None:
        super().__init__(shell)
        self.current: SetView | None = None
        self._view: View = "differences"
        self._raw_view: View = "differences"
        self._linked = True
        self._size = 80, 20

    @property
    def stage(self) -> SetView:
        if self.current is None:
            raise KbestError("No set is open.")
        return self.current

    def draw_stage(self, width: int, height: int, chosen: str = "") -> list[Row]:
        self._size = width, height
        return self.stage.draw(self.viewport(width, height), self._view_for(self.stage), self._linked, chosen)

    def rehearse(self, stage: SetView) -> None:
        """Draws a stage unseen, so that it is ready when its turn comes."""
        stage.draw(self.viewport(*self._size), self._view_for(stage), self._linked, wait=True)

    def tracks(self) -> list[tuple[ScrollGroup, Viewport]]:
        if not (stage := self.current) or not stage.sheet:
            return []
        alone = (
            stage.sheet.places[stage.pane_state.focus][0]
            if stage.pane_state.focus and not self._linked
            else None
        )
        return [(track, viewport) for track, viewport in stage.board.tracks if alone in (None, track)]

    def idle(self) -> None:
        if self.current:
            self.current.work()

    def before_search(self) -> None:
        """Unfolds, and turns to a pane that has the words if none on screen does."""
        stage, words = self.stage, self.search.lower()
        stage.fold = False

        def has_words(label: str) -> bool:
            return words in pane_text(stage.tables, stage.view.pane(label)).lower()

        if stage.pane_state.on_screen != stage.pane_state.compared and not any(
            map(has_words, stage.pane_state.on_screen)
        ):
            for label in islice(filter(has_words, stage.pane_state.standing), 1):
                stage.pane_state.bring(label)
        self.draw_stage(*self._size)

    def status(self) -> Row:
        if not (stage := self.current) or not (sheet := stage.sheet):
            return ()
        parts = [hint("v", f"view: {_VIEW_NAMES[self._view_for(stage)]}")]
        if stage.is_working:
            parts.append([("working it out…", "warn")])
        elif sheet.unrelated:
            parts.append([("few lines in common", "faint")])
        elif sheet.differences:
            parts.append(hint(".", f"jump ({counted(sheet.differences, 'difference')})"))
        if _is_prose(stage):
            parts.append(hint("m", "raw text" if self._view == "rendered" else "Markdown"))
        parts += [hint("L", "unlinked")] * (not self._linked) + [hint("w", "cut")] * (not self.wrap)
        parts += [hint("escape", "all panes")] * bool(stage.pane_state.zoomed or stage.pane_state.pair)
        return joined(parts, ("   ", ""))

    def click(self, x: int, y: int) -> None:
        if self.current and not self.mode:
            pane_state = self.current.pane_state
            label = pane_state.on_screen[
                min(x * len(pane_state.on_screen) // self._size[0], len(pane_state.on_screen) - 1)
            ]
            pane_state.focus = None if label == pane_state.focus and not pane_state.zoomed else label

    def with_pane(self, question: str, then: Callable[[str], None], *, but: str = "") -> None:
        """Takes the pane in focus, or asks for one."""
        pane_state = self.stage.pane_state
        if pane_state.focus and not but:
            then(pane_state.focus)
            return
        # Past Z, the first letter of one label is another label.
        letters = [
            x for x in pane_state.labels if x not in pane_state.struck and len(pane_state.labels[-1]) == 1
        ]
        answers = {key: x for x in letters for key in (x, x.lower())}
        answers |= dict(zip(DIGITS, pane_state.on_screen, strict=False))
        self.mode = Question(question, {key: label for key, label in answers.items() if label != but}, then)

    def _view_for(self, stage: SetView) -> View:
        return self._raw_view if self._view == "rendered" and not _is_prose(stage) else self._view

    @action("v", group="View", label="view", help="Switch between the differences and the full text")
    def switch_view(self) -> None:
        self.stage.fold = True
        self._view = self._raw_view = "full" if self._view_for(self.stage) == "differences" else "differences"

    @action("m", group="View", label="Markdown", help="Switch between rendered Markdown and the raw text")
    def switch_markdown(self) -> None:
        if not _is_prose(self.stage):
            raise KbestError(f"Only prose, of up to {_LONGEST_PROSE:,} characters, is rendered as Markdown.")
        self._view = self._raw_view if self._view == "rendered" else "rendered"

    @action("L", group="View", help="Scroll all panes together, or only the one in focus")
    def switch_link(self) -> None:
        self._linked = not self._linked
        self.say(
            "Panes scroll together." if self._linked else "Only the pane in focus scrolls. Tab moves it."
        )

    @action("b", group="View", label="brief", help="Open the brief and criteria large")
    def open_brief(self) -> None:
        view = self.stage.view
        if not (view.brief or view.criteria):
            raise KbestError("This set has no brief.")
        text = "\n\n".join(filter(None, (view.brief, view.criteria and f"Criteria: {view.criteria}")))
        self.shell.push(Reader(self.shell, "Brief", text))

    @action("e", group="View", label="source", help="Open the source large, with the evidence lit")
    def open_source(self) -> None:
        context, text = self.stage.context, self.stage.view.source
        if not text:
            raise KbestError("This set has no source.")
        line = max(next(iter(context.quote_lines), 0) - 2, 0)
        self.shell.push(Reader(self.shell, "Source", text, lambda _: context.source, line))

    @action("o", group="View", label="output", help="Open the oracles' full output")
    def open_output(self) -> None:
        pane_state = self.stage.pane_state
        panes = map(self.stage.view.pane, [pane_state.focus] if pane_state.focus else pane_state.on_screen)
        if not (
            parts := [f"━━ Candidate {pane.label}\n{full_output(pane)}" for pane in panes if pane.verdicts]
        ):
            raise KbestError("No oracle has anything to show here.")
        self.shell.push(Reader(self.shell, "Oracle output", "\n\n".join(parts)))

    @action("y", group="View", help="Copy a candidate, as masked")
    def copy_pane(self) -> None:
        def copy(label: str) -> None:
            pane = self.stage.view.pane(label)
            text = pane.content.text or pane.content.patch or pane_text(self.stage.tables, pane)
            self.copy(text, f"candidate {label}")

        self.with_pane("Copy which?", copy)

    @action(".", ",", group="Move", help="Go to the next difference, or the one before")
    def next_difference(self, key: str) -> None:
        if self._view_for(self.stage) != "differences":
            self._view = self._raw_view = "differences"
            self.draw_stage(*self._size)
        if self.stage.is_working:
            raise KbestError("The differences are still being worked out.")
        at, of = self.jump_to(lambda track, _: track.differences(), "lit", key == ".")
        self.say(f"Difference {at:,} of {of:,}" if of else "No differences here, white space aside.")

    @action("]", "[", group="Move", help="Go to the next quote in the source, or the one before")
    def next_quote(self, key: str) -> None:
        at, of = self.stage.context.next_quote(forward=key == "]")
        self.say(f"Quoted passage {at} of {of}" if of else "Nothing in the source is quoted.")


def _is_prose(stage: SetView) -> bool:
    sizes = [len(pane.content.text or "") for pane in stage.view.panes if pane.content.kind == "text"]
    return not is_code(stage.view.language) and 0 < max(sizes, default=0) <= _LONGEST_PROSE
