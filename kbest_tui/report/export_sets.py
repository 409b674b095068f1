"""Exports a session's sets, one at a time."""

from collections.abc import Callable, Iterable, Iterator
from typing import Any

from msgspec import Struct
from msgspec.structs import replace

from kbest_tui.model.encoding import to_json
from kbest_tui.model.errors import KbestError
from kbest_tui.report import dpo, export, spreadsheet
from kbest_tui.report.run import reveal
from kbest_tui.session.snapshot import SetSnapshot
from kbest_tui.session.store import Session

_ROWS: dict[str, Callable[[SetSnapshot], Iterable[dict[str, Any]]]] = {
    "outcomes": lambda snapshot: [export.outcome_of(snapshot)],
    "winners": export.winner_rows,
}


class Scope(Struct, frozen=True):
    """Which sets to export. A field that is left empty rules nothing out."""

    sets: tuple[str, ...] = ()
    states: tuple[str, ...] = ()
    by: tuple[str, ...] = ()

    def admits(self, state: str, by: str | None) -> bool:
        return (not self.states or state in self.states) and (not self.by or by in self.by)


def _set_ids(session: Session, scope: Scope) -> Iterator[str]:
    """Return the ids of the sets in scope. A mistyped one is refused before anything is written."""
    if not scope.sets:
        return (one.id for one in session.sets.in_states(scope.states) if scope.admits(one.state, one.by))
    snapshots = map(session.snapshot, dict.fromkeys(scope.sets))
    return iter(
        [
            snapshot.set.id
            for snapshot in snapshots
            if scope.admits(snapshot.standing.state, snapshot.standing.by)
        ]
    )


def exported(
    session: Session, scope: Scope, form: str, who: str, *, authors: bool = False
) -> Iterator[tuple[SetSnapshot | None, str]]:
    """Yield each set with its text in this form, which may be empty. A header belongs to no set."""
    # A set's votes may be by others than whoever decided it.
    wanted = replace(scope, by=()) if form == "votes" else scope
    snapshots = map(session.snapshot, _set_ids(session, wanted))
    if form == "votes":
        reveal(session, who)
        yield from ((snapshot, _lines(export.vote_rows(snapshot, scope.by))) for snapshot in snapshots)
    elif form == "dpo":
        set_ids, conversational = dpo.arranged(snapshots)
        for snapshot in map(session.snapshot, set_ids):
            yield snapshot, _lines(dpo.preference_pairs(snapshot, conversational=conversational))
    elif form == "csv":
        yield None, spreadsheet.header()
        yield from ((snapshot, spreadsheet.row(snapshot)) for snapshot in snapshots)
    elif form == "markdown":
        from kbest_tui.report.comparison import comparison

        if authors and not scope.sets:
            reveal(session, who)
        for snapshot in snapshots:
            if authors and scope.sets and snapshot.standing.is_settled:
                reveal(session, who, snapshot.set.id)
            yield snapshot, comparison(snapshot, who, authors=authors)
    else:
        yield from ((snapshot, _lines(_ROWS[form](snapshot))) for snapshot in snapshots)


def _lines(rows: Iterable[dict[str, Any]]) -> str:
    return "".join(f"{to_json(row)}\n" for row in rows)


def only_set(session: Session, scope: Scope) -> SetSnapshot:
    if len(scope.sets) == 1:
        return session.snapshot(scope.sets[0])
    if not scope.sets and session.sets.count() == 1:
        return next(session.snapshots())
    raise KbestError("--as content writes one set's winner. Name one SET; `kbest export` lists them.")
