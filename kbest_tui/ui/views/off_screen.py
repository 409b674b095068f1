"""The row that says which panes are not on screen, and why."""

from collections.abc import Collection, Sequence

from kbest_tui.layout.rows import Row, joined, spread
from kbest_tui.ui.keys import hint, key_for, plain_hint
from kbest_tui.ui.views.pane_state import PaneState

_MOST_NAMED = 6
"""More labels than this are counted instead."""


def off_screen(panes: PaneState, width: int, turn_with: Sequence[str]) -> list[Row]:
    """That row, or none if all panes are on screen. `turn_with` names the bindings that bring the others."""
    shown = set(panes.on_screen)
    if len(shown) == len(panes.labels):
        return []
    remaining = set(panes.remaining)
    others = remaining - shown
    parts: list[Row] = []
    if panes.pairwise:
        words = f"Two at a time, {len(others)} to come" if others else "The last pair: pick one"
        parts.append([(words, "strong")])
    elif others:
        keys = " ".join(map(key_for, turn_with))
        parts.append(plain_hint(keys, f"{len(shown)} of {len(remaining)} on screen"))
    for words, labels, roles in (
        ("unseen", set() if panes.pairwise else others - panes.seen, "warn strong"),
        ("failed, hidden", panes.hidden - panes.empty - shown, "muted"),
        ("empty", (panes.hidden & panes.empty) - shown, "muted"),
        ("struck out", panes.struck, "muted"),
    ):
        if labels:
            parts.append([(f"{words}: {_named(labels)}", roles)])
    back = [*hint("restore", "bring back"), (" ", "")] if panes.hidden or panes.struck else []
    return [spread([(" ", ""), *joined(parts, ("   ", ""))], back, width)]


def _named(labels: Collection[str]) -> str:
    if len(labels) > _MOST_NAMED:
        return str(len(labels))
    return " ".join(sorted(labels, key=lambda label: (len(label), label)))
