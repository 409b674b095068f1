"""What a decorated call is told of its task, and what it gives back."""

import pickle
from collections.abc import Mapping
from dataclasses import KW_ONLY, dataclass, field
from pathlib import Path
from typing import Any, Generic, TypeVar

from kbest_tui.model.errors import KbestError, Misuse
from kbest_tui.model.events import By
from kbest_tui.model.standing import State

R = TypeVar("R")


@dataclass(frozen=True)
class Task:
    """Ties a call to your own records. Calls with one `id` feed one set."""

    id: str | int
    brief: str = ""
    source: str = ""
    _: KW_ONLY
    criteria: str = ""
    language: str = ""
    meta: Mapping[str, Any] = field(default_factory=dict)

    def __post_init__(self) -> None:
        if not isinstance(self.id, str | int) or self.id == "":
            raise Misuse(f"the Task's id is {self.id!r}. Give a text or a whole number.")
        if not isinstance(self.source, str | None):
            raise Misuse(f"the Task's source is a {type(self.source).__name__}. Give text.")


@dataclass(frozen=True)
class Attempt(Generic[R]):
    """One of the k calls. `error` says why it is out, and is None if it passed."""

    result: R | None
    score: float | None
    index: int
    error: str | None = None
    exception: BaseException | None = field(default=None, repr=False, compare=False)

    def __reduce__(self) -> tuple[Any, ...]:
        """Leaves out what cannot be unpickled, such as a client's exception, which would hang a pool."""
        return Attempt, (
            _portable(self.result),
            self.score,
            self.index,
            self.error,
            _portable(self.exception),
        )


@dataclass(frozen=True, kw_only=True)
class Result(Generic[R]):
    """The outcome of a call. `state`, `by`, `reason` and `rationale` are those of `kbest export`."""

    state: State
    winner: R | None = None
    winner_score: float | None = None
    winner_index: int | None = None
    """None also where the winner came from an earlier call."""
    tied: bool = False
    """Different answers shared the top score."""
    candidates: tuple[Attempt[R], ...] = ()
    by: By | None = None
    reason: str | None = None
    rationale: str | None = None
    set: str | None = None
    session: Path | None = None


class _WithResult(KbestError):
    """An error that hands over all that the call made."""

    def __init__(self, message: str, result: Result[Any]) -> None:
        super().__init__(message, result)
        self.result = result
        self.candidates = result.candidates
        self.reason = result.reason
        self.set = result.set

    def __str__(self) -> str:
        return str(self.args[0])


class NoWinner(_WithResult):
    """Every candidate lost, or a person found none of them right."""


class Deferred(_WithResult):
    """The evidence singles out no candidate, and the choice waits for a person."""


class NotRecorded(_WithResult):
    """The session could not store the call. `result` is what the rule makes of its results alone."""


def _portable(value: object) -> object:
    """The value if it survives pickling, and otherwise None."""
    try:
        pickle.loads(pickle.dumps(value))
    except Exception:  # noqa: BLE001 - the user's classes may raise anything
        return None
    return value
