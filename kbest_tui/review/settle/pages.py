"""Works through many sets at once, in parallel where that pays, and reports progress."""

from collections.abc import Callable, Iterator
from typing import TypeVar

from kbest_tui.model.progress import Progress
from kbest_tui.session.snapshot import SetSnapshot
from kbest_tui.session.store import Session

T = TypeVar("T")


def map_sets(
    session: Session, set_ids: list[str], function: Callable[[SetSnapshot], T | None], progress: Progress
) -> Iterator[T]:
    """Yield what `function` makes of each of these sets, in order, unless that is None.

    It may run in a forked process, so it must only compute, and return what pickles.
    """

    def of_page(page: list[SetSnapshot]) -> tuple[int, list[T]]:
        return len(page), [result for result in map(function, page) if result is not None]

    done = 0
    for count, results in session.map_pages(of_page, set_ids):
        yield from results
        done += count
        progress(done, len(set_ids))
