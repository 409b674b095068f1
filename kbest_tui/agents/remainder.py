"""Works out what is left to land of a later round's winner, when the round before it was applied already."""

from msgspec.structs import replace

from kbest_tui.git.changes import differ
from kbest_tui.git.checkout import checkout
from kbest_tui.git.command import STOCK
from kbest_tui.git.merging import presence
from kbest_tui.git.patching import apply_patch
from kbest_tui.model.candidates import Base


def still_to_land(base: Base, patch: str) -> tuple[Base, str]:
    """The base and the whole patch or, if the user's tree has the earlier round, that state and the rest."""
    if not base.start or presence(base, base.start) != "present":
        return base, patch
    with differ(base) as diff, checkout(base) as earlier, checkout(base) as later:
        apply_patch(earlier, base.start)
        apply_patch(later, patch)
        state = diff.snapshot(earlier, STOCK)
        landed = replace(base, uncommitted=diff.patch(state, ()), start="")
        diff.origin = state
        return landed, diff.patch(diff.snapshot(later, STOCK), ())
