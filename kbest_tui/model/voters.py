"""The kinds of voter whose decisions can rank authors."""

from typing import Literal, get_args

Voter = Literal["person", "judge", "rule", "agree", "unseen"]
"""`rule` is a pick that the checks made. `agree` and `unseen` are the rule's other picks."""
VOTERS: tuple[Voter, ...] = get_args(Voter)
DEFAULT_VOTERS: tuple[Voter, ...] = ("person", "rule")
