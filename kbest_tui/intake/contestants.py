"""Tells the files whose outputs compete from those that restate, judge or answer them."""

import re
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from kbest_tui.intake.companions import settle_companions
from kbest_tui.intake.files import File
from kbest_tui.intake.summary import GIVES_AWAY, ImportSummary
from kbest_tui.intake.vocabulary import GOLD, GOLD_NAME, folded
from kbest_tui.model.errors import KbestError

if TYPE_CHECKING:
    from kbest_tui.intake.source import Source

_OPINIONS = re.compile(r"(^|[\W_])(judge?ments?|judge|annotations?|leaderboard)($|[\W_])", re.IGNORECASE)

_DATA_SET = re.compile(
    r"(questions?|prompts|tasks|problems|data(set)?|train|test|dev|val(id|idation)?"
    r"|labels|targets|solutions|answers|(answer.?)?key)\.",
    re.IGNORECASE,
)


def is_beside_the_contest(below: Sequence[str]) -> bool:
    """Whether a path within a folder speaks of reference answers or of a judge's opinions."""
    return any(GOLD.search(part) or _OPINIONS.search(part) for part in below)


def names_references(parts: Sequence[str]) -> bool:
    """Whether any part of a path is nothing but a name for reference answers."""
    return any(GOLD_NAME.fullmatch(folded(part)) for part in parts)


def contestants(
    sources: Sequence["Source"], below: dict[File, tuple[str, ...]], summary: ImportSummary
) -> list["Source"]:
    """The sources without those that only accompany other outputs."""
    paths = {source.file.path for source in sources}
    reasons = {source: _reason(source, below[source.file], paths) for source in sources}
    rivals = [source for source in sources if source.mapping.content and not reasons[source]]
    if not rivals:
        if answers := [s for s in sources if s.mapping.content and names_references(below[s.file])]:
            raise KbestError(
                f"{answers[0].file.name}: is named like reference answers, and no other file holds rows of"
                " outputs. If these compete, name the files, not their folder."
            )
        return [source for source in sources if source.mapping.paths]
    _refuse_data_set(rivals, below)
    settle_companions(rivals, below)
    for source in filter(reasons.get, sources):
        summary.left_out(reasons[source], source.file.name)
    return [source for source in sources if not reasons[source]]


def _refuse_data_set(rivals: Sequence["Source"], below: dict[File, tuple[str, ...]]) -> None:
    """Refuse a folder's file that is named like its tasks and names no model, beside files that are not."""
    named = [s for s in rivals if below[s.file] and _DATA_SET.match(s.file.path.name)]
    uses = Counter(source.file.path.name for source in named)
    suspects = [s for s in named if uses[s.file.path.name] == 1 and "author" not in s.mapping.paths]
    if suspects and len(named) < len(rivals):
        raise KbestError(
            f"{suspects[0].file.name}: is named like a file of tasks or their answers, so its outputs may be"
            " gold answers. If they are, give it to --tasks. If they compete, name the files, not their"
            " folder."
        )


def _reason(source: "Source", below: Sequence[str], paths: set[Path]) -> str:
    """Why the file is left out, or nothing if it is not."""
    path = source.file.path
    if source.mapping.restates:
        return "as annotations"
    if not source.mapping.content:
        return ""
    cleaned = {path.name.replace(".raw.", "."), f"{path.stem}-sanitized{path.suffix}"} - {path.name}
    if any(path.with_name(name) in paths for name in cleaned):
        return "as raw copies of cleaned outputs"
    if any(map(GOLD.search, below)) or names_references(below):
        return GIVES_AWAY
    return "as annotations" if not source.mapping.when and is_beside_the_contest(below) else ""
