"""What the decorator needs of a session, which lies above it and is handed in."""

from collections.abc import Sequence
from typing import NamedTuple, Protocol

from kbest_tui.decorator.results import Task
from kbest_tui.decorator.running_call import FinishedCall
from kbest_tui.model.candidates import Candidate
from kbest_tui.model.events import By
from kbest_tui.model.standing import State


class CallInfo(NamedTuple):
    """All that is known of a call before it has candidates."""

    task: Task
    derived: str
    """The brief of a new set whose task gives none."""
    oracle: str
    policy: dict[str, object]


class Settled(NamedTuple):
    """Where a call's set stands."""

    state: State
    by: By | None = None
    reason: str | None = None
    rationale: str | None = None
    winner: Candidate | None = None
    score: float | None = None
    tied: bool = False


class Recorder(Protocol):
    """Each method blocks."""

    def look(self, heading: CallInfo) -> tuple[Settled | None, frozenset[str]]:
        """A decision that makes more candidates pointless, and the keys of answers already found wrong."""

    def record(self, heading: CallInfo, entries: Sequence[FinishedCall]) -> Settled: ...

    def ask(self, heading: CallInfo, entries: Sequence[FinishedCall]) -> Settled:
        """Has a person decide now."""
