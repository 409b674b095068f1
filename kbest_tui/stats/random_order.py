"""The random order in which samples are drawn. It comes from the session's seed, so nobody can draw again."""

from collections.abc import Iterable

from kbest_tui.model.encoding import digest


def random_place(set_id: str, seed: str, name: str) -> str:
    """A value by which a set sorts in the random order of this name."""
    return digest(seed, name, set_id)


def random_order(set_ids: Iterable[str], seed: str, name: str) -> list[str]:
    """The ids, shuffled. Two ids keep their order whichever others are given with them."""
    return sorted(set_ids, key=lambda set_id: random_place(set_id, seed, name))
