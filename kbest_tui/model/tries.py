"""What a race records in the `meta` of each try's candidate."""

from collections.abc import Iterable, Iterator

from kbest_tui.model.candidates import Candidate

TRY = "try"
"""The key of the try's id, which only a race's candidates have."""
FAULT = "fault"
INTERRUPTED = "was interrupted"
"""The fault of a try that kbest itself ended, which says nothing about its agent."""
SECONDS = "seconds"
"""The key of how long the agent worked, not counting its checkout and setup."""


def timed_tries(candidates: Iterable[Candidate]) -> Iterator[tuple[str, float]]:
    """The author and the seconds of each candidate that came from a race and was not interrupted."""
    for candidate in candidates:
        seconds = candidate.meta.get(SECONDS)
        if TRY in candidate.meta and isinstance(seconds, int | float) and fault_of(candidate) != INTERRUPTED:
            yield candidate.author, seconds


def fault_of(candidate: Candidate) -> str:
    """Why the candidate's agent did not finish, such as "ran out of time". Empty if it did."""
    return str(candidate.meta.get(FAULT, "")) if TRY in candidate.meta else ""
