"""What a race records in the `meta` of each try's candidate."""

from kbest_tui.model.candidates import Candidate

TRY = "try"
"""The key of the try's id, which only a race's candidates have."""
FAULT = "fault"
SECONDS = "seconds"
"""The key of how long the agent worked, not counting its checkout and setup."""


def fault_of(candidate: Candidate) -> str:
    """Why the candidate's agent did not finish, such as "ran out of time". Empty if it did."""
    return str(candidate.meta.get(FAULT, "")) if TRY in candidate.meta else ""
