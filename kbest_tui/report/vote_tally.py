"""Gathers the votes of one session or several, for the ranking."""

from collections import Counter
from collections.abc import Collection
from typing import Self

from msgspec.structs import replace

from kbest_tui.model.candidates import CandidateSet
from kbest_tui.model.encoding import digest
from kbest_tui.model.tries import timed_tries
from kbest_tui.report.authors import Authors, rank_authors
from kbest_tui.review.votes import Ballot, ballots, pooled
from kbest_tui.session.snapshot import SetSnapshot
from kbest_tui.stats.equal_chances import is_even


class VoteTally:
    """The votes that some kinds of voter cast, by set. A set that several sessions hold is one set."""

    def __init__(self, voters: Collection[str]) -> None:
        self._voters = voters
        self._ballots: dict[str, list[Ballot]] = {}
        self._tries: dict[str, list[tuple[str, float]]] = {}
        self._entrants: set[str] = set()
        self._uneven: set[str] = set()

    def add(self, snapshot: SetSnapshot) -> None:
        """Take in one set's votes."""
        if not self._voters:
            return
        if len(authors := {c.author for c in snapshot.set.candidates if c.author}) > 1:
            self._entrants |= authors
        if not is_even(snapshot.set.candidates):
            self._uneven.add(_identity(snapshot.set))
        if cast := ballots(snapshot, self._voters):
            identity = _identity(snapshot.set)
            self._pool(identity, cast)
            if tries := list(timed_tries(snapshot.set.candidates)):
                self._tries[identity] = tries

    def __iadd__(self, other: Self) -> Self:
        for identity, cast in other._ballots.items():
            self._pool(identity, cast)
        self._tries |= other._tries
        self._entrants |= other._entrants
        self._uneven |= other._uneven
        return self

    def ranking(self) -> Authors | None:
        """Rank the authors, unless no voters were asked for."""
        if not self._voters:
            return None
        voted = Counter(tuple(ballot.vote for ballot in cast) for cast in self._ballots.values())
        by = Counter[str](ballot.voter for cast in self._ballots.values() for ballot in cast)
        tries = (one for tries in self._tries.values() for one in tries)
        return replace(rank_authors(voted, by, tries, self._entrants), uneven_sets=len(self._uneven))

    def _pool(self, identity: str, cast: list[Ballot]) -> None:
        known = self._ballots.get(identity)
        self._ballots[identity] = pooled(known, cast) if known else cast


def _identity(s: CandidateSet) -> str:
    """Return a digest that is the same for a set in any session. Its candidates' keys are not."""
    outputs = sorted(repr((c.author, c.text, c.fields, c.patch, c.meta)) for c in s.candidates)
    return digest(s.id, s.brief, s.source, outputs)
