"""The list of a session's sets, as a blind reviewer may see it: states, but no winner and no rationale."""

from collections.abc import Sequence
from functools import lru_cache

from kbest_tui.blind.view import without_markers
from kbest_tui.review.summary import tally
from kbest_tui.session.index.queries import Selection, Summary
from kbest_tui.session.store import Session

SEALED = "reviewed"
"""Stands for the state of a set that only other people have decided. Even "none" would tell their answer."""


class Overview:
    def __init__(self, session: Session, who: str, *, sees_all: bool) -> None:
        self._session = session
        self._known = session.sets if sees_all else session.sets.decided_by_others(who, False)
        self._sealed = session.sets.among(()) if sees_all else session.sets.decided_by_others(who)
        self._tally = lru_cache(1)(self._count)

    @property
    def version(self) -> int:
        """Changes when the session does."""
        return self._session.version

    def tally(self) -> list[tuple[str, int]]:
        return self._tally(self.version)

    def filters(self) -> tuple[list[str], list[str]]:
        """The states and the reasons that occur."""
        counts = self._known.tally()
        states = [*sorted({state for state, *_ in counts}), *[SEALED] * bool(self._sealed.count())]
        return states, sorted({reason for _, reason, *_ in counts if reason})

    def numbers(self, state: str = "", reason: str = "", words: str = "") -> list[int]:
        return self._filtered(state, reason).containing(words).numbers()

    def number_of(self, set_id: str) -> int:
        return next(iter(self._session.sets.with_id(set_id).numbers()), 0)

    def summaries(self, numbers: Sequence[int]) -> list[tuple[Summary, str]]:
        """Each with its state as it may be told."""
        sealed = self._sealed.numbered(numbers).numbers()
        return [
            (summary._replace(reason="", by="others"), SEALED)
            if summary.number in sealed
            else (summary, summary.state)
            for summary in self._session.sets.numbered(numbers).page(len(numbers))
        ]

    def masked(self, text: str) -> str:
        return without_markers(text, self._session.settings)

    def _filtered(self, state: str, reason: str) -> Selection:
        if state == SEALED:
            return self._sealed
        sets = self._known if state or reason else self._session.sets
        return sets.in_states([state] if state else []).with_reason(reason)

    def _count(self, _version: int) -> list[tuple[str, int]]:
        sealed = self._sealed.count()
        return [*tally(self._known), *[("reviewed by others", sealed)] * bool(sealed)]
