"""Names the declaration that would remove the cause of a deferral."""

import json
import re
import shlex
from collections.abc import Collection, Iterable, Sequence
from typing import Literal

from msgspec.structs import replace

from kbest_tui.model.calls import call_policy
from kbest_tui.model.candidates import CandidateSet, Content
from kbest_tui.model.declarations import Declarations
from kbest_tui.model.values import dotted, values_of
from kbest_tui.model.verdicts import Verdict
from kbest_tui.rules.alignment import value_rows
from kbest_tui.rules.answers import answer_identities
from kbest_tui.text.fields import spell


def reordered_lists(passers: Sequence[Content], declared: Declarations) -> list[str]:
    """The paths of lists, if their order is all that the passers differ in."""
    if any(passer.fields is None for passer in passers):
        return []
    paths = list(dict.fromkeys(dotted(row.steps) for row in value_rows(passers, declared) if row.is_order))
    freed = replace(declared, unordered=(*declared.unordered, *paths))
    return paths if paths and len(set(answer_identities(passers, freed))) == 1 else []


def never_backed(source_verdicts: Sequence[Verdict]) -> list[str]:
    """The paths at which no candidate's value is backed, as happens to a label or a currency code."""
    unbacked = [verdict.unbacked for verdict in source_verdicts if verdict.unbacked]
    if len(unbacked) < 2 or any(verdict.status == "pass" for verdict in source_verdicts):
        return []
    return [path for path in unbacked[0] if all(path in paths for paths in unbacked)]


def note_on_numbers(contents: Sequence[Content], unbacked: Collection[str], declared: Declarations) -> str:
    """A sentence to add to a deferral if a value at an unbacked path is a number, as 12 or "12 months" is."""
    values = (v for c in contents for v in values_of(c, declared).leaves if dotted(v.steps) in unbacked)
    if any(re.match(r"-?\d+(?![\d-])", spell(value.given)) for value in values):
        return ". The source check reads no number that is written in words"
    return ""


def spelled(kind: Literal["derived", "unordered"], paths: Iterable[str], s: CandidateSet) -> tuple[str, ...]:
    """Each declaration as the user would type it: as a flag or, for a decorated call, as an option."""
    if call_policy(s):
        return tuple(f"{kind}={json.dumps([path], ensure_ascii=False)}" for path in paths)
    return tuple(f"--{kind} {shlex.quote(path)}" for path in paths)
