"""The views that wait off screen: the next set's, drawn ahead, and the last one's, for an undo."""

from collections.abc import Callable
from concurrent.futures import Future, wait
from functools import cache
from threading import Event
from typing import NamedTuple

from kbest_tui.model.candidates import Base
from kbest_tui.review.item import ReviewItem
from kbest_tui.ui.views.background import in_background
from kbest_tui.ui.views.notes import panels_for
from kbest_tui.ui.views.set_view import SetView

_PATIENCE = 0.02
"""Seconds for which a set that is being drawn ahead is waited for."""


class _Cached(NamedTuple):
    item: ReviewItem
    set_view: SetView


class SetCache:
    """Gives the `SetView` of an item, reusing that of the next, the open or the previous set.

    `local_base` finds a set's repository, from which its patches get context.
    """

    def __init__(self, local_base: Callable[[Base], Base | None]) -> None:
        self._local_base = cache(local_base)
        self._next: Future[_Cached | None] | None = None
        self._looked: Event | None = None
        self._open: _Cached | None = None
        self._previous: _Cached | None = None

    def get(self, item: ReviewItem | None, welcome: str = "") -> SetView | None:
        """The view of the item that is now open, or None if none is."""
        if item is not (self._open and self._open.item):
            ready = self._drawn_ahead()
            cached = self._with_view(item, welcome, ready, self._open, self._previous) if item else None
            self._next, self._previous, self._open = None, self._open, cached
        return self._open.set_view if self._open else None

    def prefetch(
        self, look_ahead: Callable[[], ReviewItem | None], prerender: Callable[[SetView], None]
    ) -> None:
        """Prepare the next set on another thread, once for each open set."""
        if self._next:
            return
        previous = self._previous
        looked = self._looked = Event()

        def work() -> _Cached | None:
            try:
                item = look_ahead()
            finally:
                looked.set()
            if not item:
                return None
            if previous and previous.item.view is item.view:
                return previous
            cached = self._with_view(item, "")
            prerender(cached.set_view)
            return cached

        self._next = in_background(work)

    def wait(self) -> None:
        """Wait until that thread has done with the controller, which must not move while it is read."""
        if self._looked:
            self._looked.wait()

    def _drawn_ahead(self) -> _Cached | None:
        """The next set's view, unless it is slow to come: a new view shows the full text at once.

        If the work ahead failed, doing it again raises the error where it can be shown.
        """
        if self._next and wait([self._next], _PATIENCE).done and not self._next.exception():
            return self._next.result()
        return None

    def _with_view(self, item: ReviewItem, welcome: str, *reusable: _Cached | None) -> _Cached:
        kept = next((cached for cached in reusable if cached and cached.item.view is item.view), None)
        set_view = kept.set_view if kept else SetView(item.view, item.base and self._local_base(item.base))
        if not kept or kept.item != item:
            set_view.brief_panel.set_notes(panels_for(item, welcome))
        return _Cached(item, set_view)
