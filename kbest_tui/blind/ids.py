"""Tells which parts of the input that came with a set would name an author."""

import re
from functools import lru_cache
from typing import Any

from kbest_tui.model.candidates import Candidate, CandidateSet
from kbest_tui.model.encoding import to_json
from kbest_tui.model.settings import Settings

_DEFAULT_ID = re.compile(r"c\d+(~\d+)?")


def id_names_author(candidate: Candidate, settings: Settings) -> bool:
    """Whether a candidate's input id is like its author's name, or holds a marker or a model's name."""
    if _DEFAULT_ID.fullmatch(candidate.id):
        return False
    name, author = candidate.id.casefold(), candidate.author.casefold()
    if author and (author in name or name in author):
        return True
    return _holds_a_name(candidate.id, settings.markers)


@lru_cache(maxsize=1024)
def _holds_a_name(candidate_id: str, markers: tuple[str, ...]) -> bool:
    """Whether the masks would hide part of an id. Most of a session's sets have the same ids."""
    from kbest_tui.blind.masker import Masker

    return bool(Masker(markers).spans(candidate_id))


def without_authors(meta: dict[str, Any], candidate_set: CandidateSet) -> dict[str, Any]:
    """The entries of a set's `meta` in which no author of the set is named."""
    authors = {candidate.author for candidate in candidate_set.candidates if candidate.author}
    if not (meta and authors):
        return meta
    named = re.compile(rf"(?<![^\W_])({'|'.join(map(re.escape, sorted(authors)))})(?![^\W_])", re.IGNORECASE)
    return {name: value for name, value in meta.items() if not named.search(to_json([name, value]))}
