"""Tells the user what a run of the checks leaves for them to declare, or to know."""

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import islice

from kbest_tui.session.store import Session
from kbest_tui.text.cells import counted, one_line

_MOST_SETS_READ = 200
_MOST_NAMED = 5


def declaration_advice(session: Session) -> Iterator[str]:
    """A sentence for each declaration that the rule's deferrals name, the most often named first."""
    deferred = session.sets.deferred_by_rule()
    rulings = [snapshot.ruling for snapshot in islice(session.snapshots(deferred), _MOST_SETS_READ)]
    named = Counter(hint for ruling in rulings if ruling for hint in ruling.hints)
    among = f"the first {_MOST_SETS_READ}" if len(rulings) == _MOST_SETS_READ else f"{len(rulings):,}"
    for hint, count in named.most_common(_MOST_NAMED):
        yield f"If it fits your fields, {one_line(hint)} would help {count:,} of {among} deferred sets."


def unquoted_advice(sets: int) -> str:
    """Says that the source check did not run on some sets that have a source."""
    return (
        f"The source check did not run on {counted(sets, 'set')} with a source, as no candidate quotes it."
        " --fields reads quotes out of JSON replies, and --quote-key NAME names their key."
    )


def withdrawal_advice(set_ids: Sequence[str]) -> str:
    """Names the sets whose picks, made by an earlier rule, are withdrawn."""
    names = ", ".join(map(one_line, set_ids[:_MOST_NAMED]))
    rest = f" and {len(set_ids) - _MOST_NAMED:,} more" if len(set_ids) > _MOST_NAMED else ""
    return f"Withdrew {counted(len(set_ids), 'pick')} made by an earlier rule, in {names}{rest}."
