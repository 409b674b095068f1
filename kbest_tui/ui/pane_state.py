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
    def __init__(self, view: BlindSet) -> None:
        self.labels = tuple(pane.label for pane in view.panes)
        self.on_screen: tuple[str, ...] = ()
        self.seen: set[str] = set()
        self.struck: set[str] = set()
        self.folded: set[str] = set()
        self.focus: str | None = None
        self.zoomed = False
        self.pair: tuple[str, ...] = ()
        self.duelling = False
        self._first = 0
        self._wanted: str | None = None
        self._least_width = max(map(_least_width, view.panes))
        some_pass = any(pane.status == "pass" for pane in view.panes)
        self._foldable = {pane.label for pane in view.panes if some_pass and pane.status == "fail"}

    @property
    def standing(self) -> tuple[str, ...]:
        return tuple(label for label in self.labels if label not in self.struck and label not in self.folded)

    @property
    def compared(self) -> tuple[str, ...]:
        return self.pair or self.standing

    @property
    def unseen(self) -> list[str]:
        return [label for label in self.standing if label not in self.seen]

    def arrange(self, width: int) -> None:
        room = max(min(width // self._least_width, _MOST_ON_SCREEN), 1)
        if len(self.labels) > room:
            self.folded |= self._foldable
        self._foldable = set()  # Only on first sight: a resize must not hide what is being read.
        if self.zoomed and self.focus:
            self.on_screen = (self.focus,)
        elif self.pair:
            self.on_screen = self.pair
        else:
            standing = self.standing
            wanted, self._wanted = self._wanted or self.focus, None
            if wanted in standing:
                at = standing.index(wanted)
                self._first = min(max(self._first, at - room + 1), at)
            self._first = max(min(self._first, len(standing) - room), 0)
            self.on_screen = standing[self._first : self._first + room]
        self.seen.update(self.on_screen)

    def move_focus(self, step: int) -> None:
        labels = self.compared
        if self.focus in labels:
            self.focus = labels[(labels.index(self.focus) + step) % len(labels)]
        else:
            self.focus = self.on_screen[0 if step > 0 else -1]

    def turn(self, step: int) -> None:
        """To the next screenful; to the next rival of a pair's first; or else to the next pane."""
        if self.pair and not self.duelling and not self.zoomed:
            rivals = [label for label in self.labels if label != self.pair[0] and label not in self.struck]
            self.pair, self.focus = (
                (self.pair[0], rivals[(rivals.index(self.pair[1]) + step) % len(rivals)]),
                None,
            )
        elif self.pair or self.zoomed or len(self.on_screen) == len(self.standing):
            self.move_focus(step)
        else:
            self._first, self.focus = self._first + step * len(self.on_screen), None

    def bring(self, label: str) -> None:
        """Has it on screen at the next `arrange`, even if it failed."""
        self.folded.discard(label)
        self._foldable.discard(label)
        self._wanted = label

    def zoom(self, label: str) -> None:
        if label not in self.pair:
            self.pair, self.duelling = (), False
            self.bring(label)
        self.focus, self.zoomed = label, True

    def strike(self, label: str) -> None:
        if self.standing == (label,):
            raise KbestError("It is the last one standing. Pick it, or press x if none is right.")
        self.struck.add(label)
        self.focus, self.zoomed = None, False
        if label in self.pair:
            waiting = [other for other in self.standing if other not in self.pair]
            self.duelling = self.duelling and bool(waiting)
            self.pair = (
                tuple(waiting[0] if old == label else old for old in self.pair) if self.duelling else ()
            )

    def restore(self) -> None:
        self.struck, self.folded = set(), set()

    def pair_up(self, first: str, second: str, *, duel: bool = False) -> None:
        self.pair, self.duelling, self.focus, self.zoomed = (first, second), duel, None, False

    def back_out(self) -> None:
        if self.zoomed:
            self.zoomed = False
        else:
            self.pair, self.duelling, self.focus = (), False, None


def _least_width(pane: Pane) -> int:
    """Fields and short lines read well in less room than prose and code do."""
    text = pane.content.text or pane.content.patch or ""
    if pane.content.fields:
        label = max(len(path) for path, _ in leaves(pane.content.fields))
        return min(max(label + 2 * _TRIMMINGS + 1, _NARROWEST), _READABLE + 2)
    longest = max(map(len, text[:2000].split("\n")))
    return min(max(longest + _TRIMMINGS, _NARROWEST), _READABLE)
