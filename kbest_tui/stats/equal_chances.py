"""Keeps an author from gaining by having more candidates in a set than its rivals.

The best of four beats an equal model's one sample between 50% and 80% of the time, depending on how alike
the four are. No weight corrects for that, so only authors with equally many candidates are compared.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator

from kbest_tui.model.candidates import Candidate, CandidateSet
from kbest_tui.model.encoding import digest
from kbest_tui.stats.votes import Vote


def is_even(candidates: Iterable[Candidate]) -> bool:
    """Whether every author has equally many of these candidates."""
    counts = Counter(candidate.author for candidate in candidates if candidate.author)
    return len(set(counts.values())) < 2


def among_equals(votes: Iterable[Vote], offered: Iterable[Candidate]) -> Iterator[Vote]:
    """Split each vote into those among the authors who have equally many of the `offered` candidates."""
    counts = Counter(candidate.author for candidate in offered)
    for vote in votes:
        for count in dict.fromkeys(counts[author] for author in vote.authors):
            equals = tuple(author for author in vote.authors if counts[author] == count)
            best = vote.best.intersection(equals)
            if best or not vote.best:
                yield Vote(equals, best)


def surplus(candidate_set: CandidateSet) -> set[str]:
    """Return the keys of the candidates that authors have beyond the number of the author with fewest.

    The draw goes by ids, so it is the same in every session and owes nothing to what a candidate says.
    """
    by_author: defaultdict[str, list[Candidate]] = defaultdict(list)
    for candidate in candidate_set.candidates:
        if candidate.author:
            by_author[candidate.author].append(candidate)
    fewest = min(map(len, by_author.values()), default=0)
    return {
        candidate.key
        for own in by_author.values()
        if len(own) > fewest
        for candidate in sorted(own, key=lambda one: digest(candidate_set.id, one.id))[fewest:]
    }
