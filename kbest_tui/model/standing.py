"""Where a set stands."""

from typing import Literal, get_args

from msgspec import Struct

from kbest_tui.model.events import EQUAL, By, Decision

State = Literal["open", "picked", "none", "deferred", "disputed"]
STATES: tuple[State, ...] = get_args(State)


class Standing(Struct, frozen=True):
    """A set's state, and the decisions that it rests on."""

    state: State = "open"
    decision: Decision | None = None
    """The decision that speaks for the set. An open or disputed set has none."""
    live: tuple[Decision, ...] = ()
    """Every decision on the present candidates that nothing has superseded, whatever its rank."""

    @property
    def is_settled(self) -> bool:
        """Whether nothing is left to decide, so that its authors and its judges' advice may be seen."""
        return self.state in ("picked", "none") or self.reason == EQUAL

    @property
    def by(self) -> By | None:
        if self.state == "disputed":
            return "person"
        return self.decision.by if self.decision else None

    @property
    def reason(self) -> str | None:
        return (self.decision.reason or None) if self.decision else None

    @property
    def winner(self) -> str | None:
        """The winning candidate's key."""
        return (self.decision.winner or None) if self.decision else None
