"""Holds a later round's patches against a working tree that may have the round before them already."""

from msgspec.structs import replace

from kbest_tui.git.changes import differ
from kbest_tui.git.checkout import checkout
from kbest_tui.git.command import STOCK
from kbest_tui.git.merging import Presence, applies, presence
from kbest_tui.git.patching import DoesNotApply, apply_patch
from kbest_tui.model.candidates import Base


def still_to_land(base: Base, patch: str) -> tuple[Base, str]:
    """The base and the whole patch or, if the user's tree has the earlier round, that state and the rest."""
    earlier = presence(base, base.start) if base.start else "absent"
    if earlier == "present":
        return _since_earlier_round(base, patch)
    # The whole patch says nothing of what it took back, so that would stay in the tree.
    if earlier == "unclear" and not _keeps_earlier_round(base, patch):
        raise DoesNotApply(
            "It changes the earlier round's work, which your tree has only in part, or with edits."
            " Make your tree hold all of that work, or none."
        )
    return base, patch


def presence_of(base: Base, patch: str) -> Presence:
    """Whether the working tree has a candidate, with whatever that took back of the earlier round."""
    whole = presence(base, patch)
    if not base.start or whole == "absent":
        return whole
    try:
        rest = presence(*_since_earlier_round(base, patch))
    except DoesNotApply:
        return whole
    return rest if rest in ("absent", whole) else "unclear"


def _since_earlier_round(base: Base, patch: str) -> tuple[Base, str]:
    with differ(base) as diff, checkout(base) as earlier, checkout(base) as later:
        apply_patch(earlier, base.start)
        apply_patch(later, patch)
        state = diff.snapshot(earlier, STOCK)
        landed = replace(base, uncommitted=diff.patch(state, ()), start="")
        diff.origin = state
        return landed, diff.patch(diff.snapshot(later, STOCK), ())


def _keeps_earlier_round(base: Base, patch: str) -> bool:
    with checkout(base) as later:
        apply_patch(later, patch)
        return applies(later, base.start, "--reverse")
