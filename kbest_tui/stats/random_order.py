"""The random order in which samples are drawn. It comes from the session's seed, so nobody can draw again."""

from collections.abc import Iterable

from kbest_tui.model.encoding import digest


def random_order(set_ids: Iterable[str], seed: str, purpose: str) -> list[str]:
    """The ids, shuffled. Two ids keep their order whichever others are given with them."""
    return sorted(set_ids, key=lambda set_id: digest(seed, purpose, set_id))
