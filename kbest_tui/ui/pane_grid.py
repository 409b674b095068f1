"""The panes, side by side."""

from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import chain, islice

from kbest_tui.layout.comparison import Comparison
from kbest_tui.layout.lines import wrapped
from kbest_tui.layout.rows import Row, fit, joined, spread
from kbest_tui.layout.scroll_groups import ScrollGroup, Viewport, Window
from kbest_tui.layout.verdicts import badge, verdict_lines
from kbest_tui.model.blind import BlindSet, Pane
from kbest_tui.ui.actions import hint, press_role
from kbest_tui.ui.boxes import FRAME, Box, out_of_sight
from kbest_tui.ui.pane_state import PaneState

_NAMED = 6
"""More labels than this are counted instead."""


def pane_width(width: int, pane_state: PaneState) -> int:
    return width // len(pane_state.on_screen)


class PaneGrid:
    def __init__(self, view: BlindSet, turn_keys: str) -> None:
        self.tracks: list[tuple[ScrollGroup, Viewport]] = []
        self._view = view
        self._turn_keys = turn_keys
        self._verdicts = lru_cache(64)(self._verdict_rows)

    def draw(self, sheet: Comparison, pane_state: PaneState, viewport: Viewport, chosen: str) -> list[Row]:
        """`lens` has the size of the whole board."""
        strip = list(_elsewhere(pane_state, viewport.width, self._turn_keys))
        width, height = pane_width(viewport.width, pane_state), viewport.height - len(strip) - 2
        verdicts = [
            self._verdicts(label, width - FRAME, max(height // 3, 1)) for label in pane_state.on_screen
        ]
        head = max(map(len, verdicts))
        inner = viewport._replace(width=width - FRAME, height=max(height - head - bool(head), 1))
        windows = self._windows(sheet, pane_state, inner)
        columns = []
        for number, (label, reasons) in enumerate(zip(pane_state.on_screen, verdicts, strict=True), 1):
            box = Box(
                width, "chosen" if label == chosen else "focus" if label == pane_state.focus else "border"
            )
            window = windows[sheet.places[label]]
            columns.append(
                [
                    box.top(*_title(number, self._view.pane(label), label == chosen, width)),
                    *([*box.around(reasons, head), box.divider()] if head else []),
                    *box.around(window.rows, inner.height),
                    box.bottom(out_of_sight(window)),
                ]
            )
        spare = fit((), viewport.width - width * len(columns))
        return [*strip, *([*chain.from_iterable(level), *spare] for level in zip(*columns, strict=True))]

    def _windows(
        self, sheet: Comparison, pane_state: PaneState, viewport: Viewport
    ) -> dict[tuple[ScrollGroup, int], Window]:
        places: dict[ScrollGroup, tuple[int, ...]] = {}
        for track, place in map(sheet.places.__getitem__, pane_state.on_screen):
            places[track] = (*places.get(track, ()), place)
        self.tracks = [
            (track, viewport._replace(panes=panes, peers=sheet.peers(track, pane_state.on_screen)))
            for track, panes in places.items()
        ]
        return {
            (track, place): window
            for track, own in self.tracks
            for place, window in zip(own.panes, track.windows(own), strict=True)
        }

    def _verdict_rows(self, label: str, width: int, most: int) -> list[Row]:
        lines = (line for verdict in self._view.pane(label).verdicts for line in verdict_lines(verdict))
        rows = list(islice((row for line in lines for row in wrapped(line, width)), most + 1))
        if len(rows) > most:
            rows[most - 1 :] = [fit([("   … ", "muted"), *hint("o", "shows all")], width)]
        return rows


def _title(number: int, pane: Pane, chosen: bool, width: int) -> tuple[Row, Row]:
    marks = [mark for mark in (chosen and ("PICK", "chosen strong"), badge(pane)) if mark]
    right = joined(([mark] for mark in marks), (" · ", "faint"))
    name = f"Candidate {pane.label}"
    if len(name) + sum(len(text) for text, _ in right) + 10 > width:
        name = pane.label
    press = press_role(str(number))
    return [(f" {number} ", f"badge {press}"), (f" {name}", f"strong {press}")], right


def _elsewhere(pane_state: PaneState, width: int, turn_keys: str) -> Iterator[Row]:
    """Says which panes are not on screen, and why."""
    if len(pane_state.on_screen) == len(pane_state.labels):
        return
    standing, shown = pane_state.standing, pane_state.on_screen
    others = [label for label in standing if label not in shown]
    parts: list[Row] = []
    if pane_state.duelling:
        parts.append(
            [(f"Two at a time, {len(others)} to come" if others else "The last pair: pick one", "strong")]
        )
    elif others:
        parts.append([*hint("", f"{len(shown)} of {len(standing)} on screen", turn_keys)])
    if pane_state.unseen and not pane_state.duelling:
        parts.append([(f"unseen: {_named(pane_state.unseen)}", "warn strong")])
    for words, labels in (
        ("failed, folded", pane_state.folded - set(shown)),
        ("struck out", pane_state.struck),
    ):
        if labels:
            parts.append([(f"{words}: {_named([x for x in pane_state.labels if x in labels])}", "muted")])
    back = [*hint("+", "bring back"), (" ", "")] if pane_state.folded or pane_state.struck else []
    yield spread([(" ", ""), *joined(parts, ("   ", ""))], back, width)


def _named(labels: Sequence[str]) -> str:
    return " ".join(labels) if len(labels) <= _NAMED else str(len(labels))
