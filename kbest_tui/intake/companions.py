"""Finds a folder's files that are named as a copy or a judgement of another, as zebra_eval.jsonl is."""

import re
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, NamedTuple

from kbest_tui.intake.files import File
from kbest_tui.intake.names import is_role_word
from kbest_tui.model.errors import KbestError

if TYPE_CHECKING:
    from kbest_tui.intake.source import Source

_JUDGING = re.compile(
    r"(eval|evaluation|review|critique|critic|feedback|grade|grader|score|rating|verdict|assessment|label)s?"
    r"|evaluated|reviewed|graded|grading|scored|scoring|rated|judged|annotated|labell?ed|checked"
)
_WORD = re.compile(r"\(\d+\)|[^\W_]+")
_COPYING = re.compile(r"copy|backup|bak|\(\d+\)")


class _Name(NamedTuple):
    """The words of a file's path within the folder that the user named."""

    subject: tuple[str, ...]
    """The words that say whose outputs the file is about."""
    marks: frozenset[str]
    """The words that speak of judging or copying."""


def settle_companions(rivals: Sequence["Source"], below: Mapping[File, tuple[str, ...]]) -> None:
    """Give a file that only repeats another's outputs that file's author, so that they count once.

    A file that is named as a judgement and holds other outputs is refused, as those may be a judge's words.
    """
    names = {source: _name(below[source.file]) for source in rivals if below[source.file]}
    for source, name in names.items():
        if not name.marks or source.mapping.when:
            continue
        plainer = [other for other in names if names[other].marks < name.marks]
        # A file such as reviews.jsonl has no subject of its own, and may be about any of the others.
        originals = [other for other in plainer if name.subject in (names[other].subject, ())]
        if not originals:
            continue
        outputs = source.output_digests()
        repeated = {other: outputs & other.output_digests() for other in originals}
        if original := next((other for other in originals if repeated[other] == outputs), None):
            source.author_path = original.author_path
        elif outputs != set().union(*repeated.values()) and _judges(name, names[originals[0]]):
            raise KbestError(
                f"{source.file.name}: is named like a judgement of {originals[0].file.name}, but holds other"
                " outputs. Name the files that compete, not their folder."
            )


def _name(parts: Sequence[str]) -> _Name:
    words = _WORD.findall("/".join(parts).lower())
    marks = frozenset(word for word in words if _JUDGING.fullmatch(word) or _COPYING.fullmatch(word))
    return _Name(tuple(word for word in words if not (word in marks or is_role_word(word))), marks)


def _judges(name: _Name, original: _Name) -> bool:
    return any(map(_JUDGING.fullmatch, name.marks - original.marks))
