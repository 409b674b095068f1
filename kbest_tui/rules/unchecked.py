"""What a pass leaves unshown about a candidate's fields."""

from collections.abc import Sequence

from kbest_tui.model.candidates import Content
from kbest_tui.model.declarations import Declarations
from kbest_tui.model.values import Steps, Values, dotted, values_of
from kbest_tui.rules.alignment import value_rows
from kbest_tui.rules.answers import value_key
from kbest_tui.text.fields import is_blank, spell


def unbacked_booleans(passer: Content, declared: Declarations) -> list[str]:
    """The paths of the true and false values that are not declared as derived. No quote can back one."""
    values = values_of(passer, declared).leaves
    return list(dict.fromkeys(dotted(v.steps) for v in values if isinstance(v.given, bool) and not v.derived))


def omits_a_field(
    passer: Content, rivals: Sequence[Content], declared: Declarations, *, by_quotes: bool
) -> bool:
    """Whether the passer leaves empty a field that a rival fills.

    Quotes cannot miss a field that is left out altogether. A schema or a test can, and has had its say.
    """
    with_fields = [Content(fields=content.fields) for content in (passer, *rivals)]
    empty: set[Steps] = set()
    for row in value_rows(with_fields, declared):
        own, *theirs = row.values
        if own and not is_blank(own.given):
            continue
        if own:
            empty.add(row.steps)
        if any(value and not is_blank(value.given) for value in theirs) and (
            by_quotes or any(row.steps[:length] in empty for length in range(1, len(row.steps) + 1))
        ):
            return True
    return False


def swaps_values(passer: Content, rival: Content, declared: Declarations) -> bool:
    """Whether a rival has some of the passer's values in other fields of the passer's."""
    own, theirs = _placed(passer, declared), _placed(rival, declared)
    fields = {name for name, _ in own}
    moved = {value for _, value in own - theirs}
    return any(value in moved and name in fields for name, value in theirs - own)


def _placed(content: Content, declared: Declarations) -> set[tuple[str, str]]:
    """Values with their fields. The items of a list share one field, so another order is no swap."""
    return {
        (dotted(value.steps), value_key(spell(value.given).casefold()))
        for value in Values(Content(fields=content.fields), declared).leaves
        if not (isinstance(value.given, bool) or is_blank(value.given))
    }
