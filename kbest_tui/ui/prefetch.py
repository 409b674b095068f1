"""The stages that wait off screen: the next set's, drawn ahead, and the last one's, for an undo."""

from collections.abc import Callable
from concurrent.futures import Future
from typing import NamedTuple

from kbest_tui.review.item import ReviewItem
from kbest_tui.ui.notes import panels_for
from kbest_tui.ui.set_view import SetView
from kbest_tui.ui.shell import Shell


class _Staged(NamedTuple):
    item: ReviewItem
    stage: SetView


class SetCache:
    def __init__(self, shell: Shell) -> None:
        self._shell = shell
        self._ahead: Future[_Staged | None] | None = None
        self._on: _Staged | None = None
        self._before: _Staged | None = None

    def get(self, item: ReviewItem | None, welcome: str = "") -> SetView | None:
        if item is not (self._on and self._on.item):
            # If the work ahead failed, doing it again here raises the error where it can be shown.
            ready = self._ahead.result() if self._ahead and not self._ahead.exception() else None
            near = (s for s in (ready, self._on, self._before) if s and item and s.item.view is item.view)
            staged = self._staged(item, welcome, next(near, None)) if item else None
            self._ahead, self._before, self._on = None, self._on, staged
        return self._on.stage if self._on else None

    def work_ahead(self, look: Callable[[], ReviewItem | None], rehearse: Callable[[SetView], None]) -> None:
        """Once for each set, on another thread."""
        before = self._before

        def work() -> _Staged | None:
            if not (item := look()):
                return None
            if before and before.item.view is item.view:
                return before
            staged = self._staged(item)
            rehearse(staged.stage)
            return staged

        self._ahead = self._ahead or self._shell.in_background(work)

    def wait(self) -> None:
        """Lets that work finish before the desk moves under it."""
        if self._ahead:
            self._ahead.exception()

    def _staged(self, item: ReviewItem, welcome: str = "", kept: _Staged | None = None) -> _Staged:
        stage = kept.stage if kept else SetView(self._shell, item.view)
        if not kept or kept.item != item:
            stage.context.tell(panels_for(item, welcome))
        return _Staged(item, stage)
