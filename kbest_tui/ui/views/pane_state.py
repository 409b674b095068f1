"""Which of a set's panes are in the running, and which of those are on screen."""

from kbest_tui.model.blind import BlindSet, Pane
from kbest_tui.model.errors import KbestError
from kbest_tui.text.fields import leaves

_MOST_ON_SCREEN = 9
"""One for each digit."""
_NARROWEST, _READABLE = 26, 38
_TRIMMINGS = 8
"""What a pane spends on its frame, margin and line numbers."""


class PaneState:
    """Which panes remain, which are on screen or have been, and the focus, zoom or pair that is in force."""

    def __init__(self, view: BlindSet) -> None:
        self.labels = tuple(pane.label for pane in view.panes)
        self.on_screen: tuple[str, ...] = ()
        self.seen: set[str] = set()
        self.eliminated: set[str] = set()
        self.hidden: set[str] = set()
        """Failed panes that are left off screen for lack of room."""
        self.focus: str | None = None
        self.zoomed = False
        self.pair: tuple[str, ...] = ()
        self.pairwise = False
        self._pair_picks: list[tuple[str, str]] = []
        self._first = 0
        self._wanted: str | None = None
        self._least_width = max(map(_least_width, view.panes))
        some_pass = any(pane.status == "pass" for pane in view.panes)
        self._hideable = {pane.label for pane in view.panes if some_pass and pane.status == "fail"}

    @property
    def remaining(self) -> tuple[str, ...]:
        return tuple(
            label for label in self.labels if label not in self.eliminated and label not in self.hidden
        )

    @property
    def compared(self) -> tuple[str, ...]:
        return self.pair or self.remaining

    @property
    def unseen(self) -> list[str]:
        return [label for label in self.remaining if label not in self.seen]

    @property
    def has_pairs_to_come(self) -> bool:
        """Whether the panes are being taken two at a time, and this pair is not the last."""
        return self.pairwise and not self.zoomed and len(self.remaining) > 2

    def pair_picks_with(self, winner: str) -> tuple[tuple[str, str], ...]:
        """Each pick between two, as its winner and loser, with the last pair's if `winner` is in that."""
        last = [(winner, other) for other in self.pair if other != winner]
        return (*self._pair_picks, *(last if self.pairwise and winner in self.pair else ()))

    def arrange(self, width: int) -> None:
        """Choose the panes that are on a screen of this width."""
        room = max(min(width // self._least_width, _MOST_ON_SCREEN), 1)
        if len(self.labels) > room:
            self.hidden |= self._hideable
        self._hideable = set()  # Only on first sight: a resize must not hide what is being read.
        if self.zoomed and self.focus:
            self.on_screen = (self.focus,)
        elif self.pair:
            self.on_screen = self.pair
        else:
            remaining = self.remaining
            wanted, self._wanted = self._wanted or self.focus, None
            if wanted in remaining:
                at = remaining.index(wanted)
                self._first = min(max(self._first, at - room + 1), at)
            self._first = max(min(self._first, len(remaining) - room), 0)
            self.on_screen = remaining[self._first : self._first + room]

    def move_focus(self, step: int) -> None:
        labels = self.compared
        if self.focus in labels:
            self.focus = labels[(labels.index(self.focus) + step) % len(labels)]
        else:
            self.focus = self.on_screen[0 if step > 0 else -1]

    def turn(self, step: int) -> None:
        """Turn to the next screenful, to the next rival of a pair's first, or else to the next pane."""
        if self.pair and not self.pairwise and not self.zoomed:
            rivals = [
                label for label in self.labels if label != self.pair[0] and label not in self.eliminated
            ]
            self.pair, self.focus = (
                (self.pair[0], rivals[(rivals.index(self.pair[1]) + step) % len(rivals)]),
                None,
            )
        elif self.pair or self.zoomed or len(self.on_screen) == len(self.remaining):
            self.move_focus(step)
        else:
            self._first, self.focus = self._first + step * len(self.on_screen), None

    def bring(self, label: str) -> None:
        """Have a pane on screen at the next `arrange`, even if it failed."""
        self.hidden.discard(label)
        self._hideable.discard(label)
        self._wanted = label

    def zoom(self, label: str) -> None:
        if label not in self.pair:
            self.pair, self.pairwise = (), False
            self.bring(label)
        self.focus, self.zoomed = label, True

    def eliminate(self, label: str) -> None:
        if self.remaining == (label,):
            raise KbestError("It is the last one left. Pick it, or press x if none is right.")
        self.eliminated.add(label)
        self.focus, self.zoomed = None, False
        if label in self.pair:
            waiting = [other for other in self.remaining if other not in self.pair]
            self.pairwise = self.pairwise and bool(waiting)
            self.pair = (
                tuple(waiting[0] if old == label else old for old in self.pair) if self.pairwise else ()
            )

    def prefer(self, label: str) -> None:
        """Keep one of the pair, and bring on the next pane in place of the other."""
        [loser] = (other for other in self.pair if other != label)
        self._pair_picks.append((label, loser))
        self.eliminate(loser)

    def restore(self) -> None:
        """Bring all panes back, and forget the picks between two that removed some."""
        self.eliminated, self.hidden, self._pair_picks = set(), set(), []

    def pair_up(self, first: str, second: str, *, pairwise: bool = False) -> None:
        self.pair, self.pairwise, self.focus, self.zoomed = (first, second), pairwise, None, False

    def back_out(self) -> None:
        if self.zoomed:
            self.zoomed = False
        else:
            self.pair, self.pairwise, self.focus = (), False, None


def _least_width(pane: Pane) -> int:
    """The width that a pane needs. Fields and short lines read well in less room than prose and code do."""
    text = pane.content.text or pane.content.patch or ""
    if pane.content.fields:
        label = max(len(path) for path, _ in leaves(pane.content.fields))
        return min(max(label + 2 * _TRIMMINGS + 1, _NARROWEST), _READABLE + 2)
    longest = max(map(len, text[:2000].split("\n")))
    return min(max(longest + _TRIMMINGS, _NARROWEST), _READABLE)
