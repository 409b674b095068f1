"""The views that wait off screen: the next set's, drawn ahead, and the last one's, for an undo."""

from collections.abc import Callable
from concurrent.futures import Future
from functools import cache
from threading import Lock
from typing import NamedTuple

from kbest_tui.model.candidates import Base
from kbest_tui.review.item import ReviewItem
from kbest_tui.ui.views.background import in_background
from kbest_tui.ui.views.notes import panels_for
from kbest_tui.ui.views.set_view import SetView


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
        self._drawing = Lock()
        """Held while another thread draws the next set."""
        self._open: _Cached | None = None
        self._previous: _Cached | None = None

    def get(self, item: ReviewItem | None, welcome: str = "") -> SetView | None:
        """The view of the item that is now open, or None if none is."""
        if item is not (self._open and self._open.item):
            # If the work ahead failed, doing it again here raises the error where it can be shown.
            ready = self._next.result() if self._next and not self._next.exception() else None
            with self._drawing:
                self._next = None
            cached = self._with_view(item, welcome, ready, self._open, self._previous) if item else None
            self._previous, self._open = self._open, cached
        return self._open.set_view if self._open else None

    def prefetch(
        self, look_ahead: Callable[[], ReviewItem | None], prerender: Callable[[SetView], None]
    ) -> None:
        """Prepare the next set on another thread, once for each open set."""
        if self._next:
            return
        previous = self._previous

        def draw_next() -> _Cached | None:
            item = look_ahead()
            if not item:
                return None
            if previous and previous.item.view is item.view:
                return previous
            cached = self._with_view(item, "")
            prerender(cached.set_view)
            return cached

        def draw_again() -> None:
            """Draw a long set once its comparison is done, unless it has opened without that."""
            cached = drawn.result()
            if cached and cached.set_view.wait_for_comparison():
                with self._drawing:
                    if self._next is drawn:
                        prerender(cached.set_view)

        drawn = self._next = in_background(draw_next)
        in_background(draw_again)

    def wait(self) -> None:
        """Wait for the next set's first drawing. The controller must not move while that reads it."""
        if self._next:
            self._next.exception()

    def _with_view(self, item: ReviewItem, welcome: str, *reusable: _Cached | None) -> _Cached:
        kept = next((cached for cached in reusable if cached and cached.item.view is item.view), None)
        set_view = kept.set_view if kept else SetView(item.view, item.base and self._local_base(item.base))
        if not kept or kept.item != item:
            set_view.brief_panel.set_notes(panels_for(item, welcome))
        return _Cached(item, set_view)
