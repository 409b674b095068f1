"""Refuses input that has more than one reading, and suggests only the --map flags that were seen to work."""

import json
import shlex
from collections import deque
from collections.abc import Callable, Sequence
from itertools import islice
from typing import Any

from kbest_tui.intake.vocabulary import role_of
from kbest_tui.model.errors import KbestError
from kbest_tui.text.cells import one_line

Maps = dict[str, str]
"""Paths by the field that each gives, as --map takes them."""

_MOST_TRIALS = 12
_MOST_SUGGESTIONS = 3
_MOST_KEYS = 16
_VALUE_LENGTH = 60


class Unclear(KbestError):
    """Input that kbest cannot read for certain. `proposals` are maps that might settle it, as yet untried."""

    def __init__(self, problem: str, proposals: Sequence[Maps] = (), row: Any = None) -> None:
        super().__init__(problem)
        self.proposals, self.row = proposals, row

    def at(self, where: str, row: Any) -> "Unclear":
        """The same refusal, with its place and a row to show."""
        return Unclear(f"{where}: {self}", self.proposals, row if self.row is None else self.row)


def explained(unclear: Unclear, given: Maps, attempt: Callable[[Maps], str]) -> KbestError:
    """The refusal with its row and its working proposals. `attempt` tries maps, and gives the totals."""
    lines = [str(unclear), *_row_lines(unclear.row)]
    if suggestions := _working(unclear.proposals, given, attempt):
        lines.append(
            "This works, if it is what you mean:" if len(suggestions) == 1 else "Each of these works:"
        )
        lines += suggestions
    return KbestError("\n".join([*lines, "`kbest help importing` shows how to say what each key holds."]))


def _working(proposals: Sequence[Maps], given: Maps, attempt: Callable[[Maps], str]) -> list[str]:
    """A proposal that leads to another question is extended with the proposals for that one."""
    waiting = deque(proposals)
    suggestions: dict[frozenset[tuple[str, str]], str] = {}
    for _ in range(_MOST_TRIALS):
        if not waiting or len(suggestions) == _MOST_SUGGESTIONS:
            break
        maps = waiting.popleft()
        try:
            result = attempt(given | maps)
        except Unclear as further:
            waiting.extend(maps | more for more in further.proposals if not more.items() <= maps.items())
        except KbestError:
            continue
        else:
            flags = " ".join(f"--map {shlex.quote(f'{field}={path}')}" for field, path in maps.items())
            suggestions[frozenset(maps.items())] = f"    {one_line(flags)}    # {result}"
    return list(suggestions.values())


def _row_lines(row: Any) -> list[str]:
    if not (isinstance(row, dict) and row):
        return []
    shown = [
        f"    {one_line(key[:_VALUE_LENGTH])}: {_glimpse(key, row[key])}" for key in islice(row, _MOST_KEYS)
    ]
    more = [f"    and {len(row) - _MOST_KEYS:,} more keys"] if len(row) > _MOST_KEYS else []
    return ["A row holds:", *shown, *more]


def _glimpse(key: str, value: Any) -> str:
    """The start of a value. Whoever reads this may review the rows, so a hint at the answer stays hidden."""
    if isinstance(value, dict):
        text = "{" + ", ".join(islice(value, _MOST_KEYS)) + "}"
    elif isinstance(value, list | tuple) and value:
        text = f"a list of {len(value):,}, such as {_glimpse(key, value[0])}"
    else:
        text = "…" if role_of(key) == "hint" else json.dumps(value, ensure_ascii=False, default=str)
    return one_line(text if len(text) <= _VALUE_LENGTH else f"{text[:_VALUE_LENGTH]}…")
