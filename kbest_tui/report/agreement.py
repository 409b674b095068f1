"""Whether people agree with each other."""

from collections import Counter
from collections.abc import Iterator

from msgspec import Struct

from kbest_tui.model.events import Decision
from kbest_tui.report.opinions import answers, by_people, opinion
from kbest_tui.session.snapshot import SetSnapshot
from kbest_tui.stats.statistics import alpha


class Agreement(Struct, frozen=True):
    """How far people agree on the sets that several of them decided."""

    sets: int
    """The sets on which two or more people gave an opinion of their own."""
    unanimous: int
    alpha: float | None


def opinions(snapshot: SetSnapshot) -> Iterator[tuple[str, ...]]:
    """Yield people's independent opinions of a set, if at least two gave one."""
    made = by_people(snapshot)
    if len(made) < 2:
        return
    # Whoever revises a resolution or an audit has seen more than the candidates.
    informed = {d.id for d in snapshot.decisions if type(d) is not Decision}
    own = {d.who: d for d in made if d.id not in informed and informed.isdisjoint(d.supersedes)}
    by_key = answers(snapshot)
    given = sorted(value for decision in own.values() if (value := opinion(decision, by_key)))
    if len(given) > 1:
        yield tuple(given)


def agreement(units: Counter[tuple[str, ...]]) -> Agreement | None:
    """Sum up the sets' `opinions`, which `units` counts. None if no set has two."""
    unanimous = sum(sets for values, sets in units.items() if len(set(values)) == 1)
    return Agreement(units.total(), unanimous, alpha(units)) if units else None
