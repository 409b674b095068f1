"""The panes, side by side."""

from collections.abc import Sequence
from functools import lru_cache, partial
from itertools import islice

from kbest_tui.layout.comparison import Comparison
from kbest_tui.layout.lines import wrapped
from kbest_tui.layout.rows import Row, fit, joined, spread
from kbest_tui.layout.scroll_groups import ScrollGroup, Viewport, Window
from kbest_tui.layout.verdicts import badge, verdict_lines
from kbest_tui.model.blind import BlindSet, Pane
from kbest_tui.ui.keys import CLICK_ROLE, hint, key_for, plain_hint
from kbest_tui.ui.views.boxes import FRAME, Box, out_of_sight
from kbest_tui.ui.views.pane_state import PaneState
from kbest_tui.ui.views.tile import Tile

_MOST_NAMED = 6
"""More labels than this are counted instead."""


def pane_width(width: int, panes: PaneState) -> int:
    """The width of each pane on screen, with its frame."""
    return width // len(panes.on_screen)


class PaneGrid:
    """Draws the panes that are on screen, each in a frame with its verdicts above its content."""

    def __init__(self, view: BlindSet, turn_with: Sequence[str]) -> None:
        self.scroll_groups: list[tuple[ScrollGroup, Viewport]] = []
        """As last drawn."""
        self._view = view
        self._turn_with = turn_with
        self._verdicts = lru_cache(64)(self._verdict_rows)

    def draw(self, comparison: Comparison, panes: PaneState, viewport: Viewport, chosen: str) -> list[Tile]:
        """A tile for each pane, to fill the viewport. The pane labelled `chosen` is marked as the pick."""
        summary = _off_screen(panes, viewport.width, self._turn_with)
        width, height = pane_width(viewport.width, panes), viewport.height - len(summary) - 2
        verdicts = [self._verdicts(label, width - FRAME, max(height // 3, 1)) for label in panes.on_screen]
        verdict_height = max(map(len, verdicts))
        if verdict_height:
            height -= verdict_height + 1
        inner = viewport._replace(width=width - FRAME, height=max(height, 1))
        windows = self._windows(comparison, panes, inner)
        tiles = []
        for at, (label, verdict_rows) in enumerate(zip(panes.on_screen, verdicts, strict=True)):
            box = Box(width, "chosen" if label == chosen else "focus" if label == panes.focus else "border")
            place = comparison.places[label]
            rows = [
                box.top(*_title(at + 1, self._view.pane(label), label == chosen, width)),
                *([*box.around(verdict_rows, verdict_height), box.divider()] if verdict_height else []),
                *box.scrolled(windows[place], inner.height),
                box.bottom(out_of_sight(windows[place])),
            ]
            scroll = partial(self._scroll, None if comparison.options.linked else place[0])
            tiles.append(
                Tile(rows, width, at * width, len(summary), scroll, partial(_toggle_focus, panes, label))
            )
        return [*tiles, Tile(summary, viewport.width)] if summary else tiles

    def _scroll(self, only: ScrollGroup | None, rows: int) -> None:
        for scroll_group, viewport in self.scroll_groups:
            if only in (None, scroll_group):
                scroll_group.scroll(rows, viewport)

    def _windows(
        self, comparison: Comparison, panes: PaneState, viewport: Viewport
    ) -> dict[tuple[ScrollGroup, int], Window]:
        positions: dict[ScrollGroup, tuple[int, ...]] = {}
        for scroll_group, position in map(comparison.places.__getitem__, panes.on_screen):
            positions[scroll_group] = (*positions.get(scroll_group, ()), position)
        self.scroll_groups = [
            (
                scroll_group,
                viewport._replace(panes=own, peers=comparison.peers(scroll_group, panes.on_screen)),
            )
            for scroll_group, own in positions.items()
        ]
        return {
            (scroll_group, position): window
            for scroll_group, own in self.scroll_groups
            for position, window in zip(own.panes, scroll_group.windows(own), strict=True)
        }

    def _verdict_rows(self, label: str, width: int, most: int) -> list[Row]:
        lines = (line for verdict in self._view.pane(label).verdicts for line in verdict_lines(verdict))
        rows = list(islice((row for line in lines for row in wrapped(line, width)), most + 1))
        if len(rows) > most:
            rows[most - 1 :] = [fit([("   … ", "muted"), *hint("output", "shows all")], width)]
        return rows


def _toggle_focus(panes: PaneState, label: str, _x: int, _y: int) -> None:
    panes.focus = None if label == panes.focus and not panes.zoomed else label


def _title(number: int, pane: Pane, chosen: bool, width: int) -> tuple[Row, Row]:
    marks = [mark for mark in (chosen and ("PICK", "chosen strong"), badge(pane)) if mark]
    right = joined(([mark] for mark in marks), (" · ", "faint"))
    name = f"Candidate {pane.label}"
    if len(name) + sum(len(text) for text, _ in right) + 10 > width:
        name = pane.label
    click = f"{CLICK_ROLE}pick-{number}"
    return [(f" {number} ", f"badge {click}"), (f" {name}", f"strong {click}")], right


def _off_screen(panes: PaneState, width: int, turn_with: Sequence[str]) -> list[Row]:
    """A row that says which panes are not on screen, and why. No row if all are."""
    if len(panes.on_screen) == len(panes.labels):
        return []
    remaining, shown = panes.remaining, panes.on_screen
    others = [label for label in remaining if label not in shown]
    parts: list[Row] = []
    if panes.pairwise:
        words = f"Two at a time, {len(others)} to come" if others else "The last pair: pick one"
        parts.append([(words, "strong")])
    elif others:
        parts.append(
            plain_hint(" ".join(map(key_for, turn_with)), f"{len(shown)} of {len(remaining)} on screen")
        )
    unseen = [label for label in panes.unseen if label not in shown]
    if unseen and not panes.pairwise:
        parts.append([(f"unseen: {_named(unseen)}", "warn strong")])
    for words, labels in (("failed, hidden", panes.hidden - set(shown)), ("struck out", panes.eliminated)):
        if labels:
            parts.append([(f"{words}: {_named([x for x in panes.labels if x in labels])}", "muted")])
    back = [*hint("restore", "bring back"), (" ", "")] if panes.hidden or panes.eliminated else []
    return [spread([(" ", ""), *joined(parts, ("   ", ""))], back, width)]


def _named(labels: Sequence[str]) -> str:
    return " ".join(labels) if len(labels) <= _MOST_NAMED else str(len(labels))
