"""How long work reports its progress to whichever interface started it."""

from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext

Progress = Callable[[int, int], None]
"""Takes how many steps are done, and how many there are, or 0 if that is unknown."""
ShowProgress = Callable[[str], AbstractContextManager[Progress]]
"""Takes the title of some work, and gives its `Progress` for as long as the work lasts."""


def ignore_progress(done: int, total: int) -> None:
    """A `Progress` that shows nothing."""


def no_progress(title: str) -> AbstractContextManager[Progress]:
    """A `ShowProgress` that shows nothing."""
    return nullcontext(ignore_progress)
