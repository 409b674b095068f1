"""A session's states in a sentence."""

from collections import Counter

from kbest_tui.model.events import EQUAL
from kbest_tui.model.standing import STATES
from kbest_tui.session.index.queries import Selection
from kbest_tui.session.store import Session
from kbest_tui.text.cells import counted

_PICKERS = {"rule": "the rule", "judge": "a judge", "person": "people"}


def tally(sets: Selection) -> list[tuple[str, int]]:
    """How many of these sets are in each state, with the state in words."""
    counts: Counter[str] = Counter()
    for state, reason, by, count in sorted(sets.tally(), key=lambda row: STATES.index(row[0])):
        if state == "picked":
            counts[f"picked by {_PICKERS[by]}"] += count
        elif state == "none":
            counts["with no right answer"] += count
        else:
            counts["equally good" if reason == EQUAL else state] += count
    return list(counts.items())


def summary(session: Session) -> str:
    """How many sets the session has, and in which states."""
    counts = tally(session.sets)
    total = counted(sum(count for _, count in counts), "set")
    return f"{total}: {', '.join(f'{count:,} {words}' for words, count in counts)}." if counts else "No sets."
