"""How records enter the index, and how they are found again."""

import os
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TypeVar

import msgspec

from kbest_tui.model.candidates import CandidateSet
from kbest_tui.model.encoding import encodable
from kbest_tui.model.events import AnyEvent, Reply, UnseenPick
from kbest_tui.model.verdicts import Verdict
from kbest_tui.session.fold import fold, not_undone
from kbest_tui.session.folder import SETS, VERDICTS
from kbest_tui.session.index.connection import Connection, Stale
from kbest_tui.session.joining import merge, require_one_task
from kbest_tui.session.records import Damage, decode_line

Stored = TypeVar("Stored", CandidateSet, Verdict)

GIST_LENGTH = 400
"""How much of a brief, and of a source, the overview can show and search."""

LIST = "(SELECT value FROM json_each(?))"

_PAGE_SETS, _PAGE_BYTES = 100, 1 << 20
_PENDING_ROWS = 1000
_STANDING = "(state, by, reason, rule, ruled, deferred)"

_decode_event = msgspec.json.Decoder(AnyEvent).decode


class IndexRows:
    """The index's tables. Sets and verdicts stay in their files, at offsets kept here. Events are small
    and slow to parse, so they are copied in."""

    def __init__(self, folder: Path, connection: Connection) -> None:
        self._paths = {CandidateSet: str(folder / SETS), Verdict: str(folder / VERDICTS)}
        self.connection = connection
        self._unsettled: set[str] = set()
        self._new = 0
        self._pending: defaultdict[str, list[tuple[object, ...]]] = defaultdict(list)

    def rows(self, sql: str, *values: object) -> list[Any]:
        return self.connection.execute(sql, values).fetchall()

    @contextmanager
    def transaction(self) -> Iterator[None]:
        """The transaction in which records are taken. At its end, each set they bear on is folded again."""
        self._unsettled, self._new = set(), 0
        self._pending.clear()
        with self.connection:
            self.rows("BEGIN IMMEDIATE")
            yield
            for sql, rows in self._pending.items():
                self.connection.executemany(sql, rows)
            if self._new:
                self._init_new_sets()
            for page in self.pages(sorted(self._unsettled)):
                self._store_standings(page)
            self.rows("UPDATE state SET revision = random()")

    def take_set(self, part: CandidateSet, start: int, size: int) -> None:
        execute, set_id = self.connection.execute, encodable(part.id)
        quoted = int(bool(part.source))  # Which keys hold quotes depends on the settings.
        has_messages = bool(part.messages) or any(candidate.messages for candidate in part.candidates)
        sql = "INSERT OR IGNORE INTO sets (id, quoted, has_messages) VALUES (?, ?, ?)"
        inserted = execute(sql, (set_id, quoted, has_messages))
        if inserted.rowcount:
            n = inserted.lastrowid
            gist = f"{part.brief[:GIST_LENGTH]}\n{part.source[:GIST_LENGTH]}".strip("\n")
            self._queue("INSERT INTO gists VALUES (?, ?)", n, encodable(gist))
            self._new += 1
        else:
            n = self.number(set_id)
            changes = "quoted = quoted OR ?, has_messages = has_messages OR ?, checked = ''"
            execute(f"UPDATE sets SET {changes} WHERE n = ?", (quoted, has_messages, n))
            self._unsettled.add(set_id)
        self._queue("INSERT INTO lines VALUES (?, ?, ?, ?)", n, start, size, len(part.candidates))

    def take_verdict(self, verdict: Verdict, start: int, size: int) -> None:
        self._queue("INSERT INTO verdicts VALUES (?, ?, ?)", encodable(verdict.id), start, size)

    def take_event(self, event: AnyEvent, moment: float) -> None:
        row = (event.id, event.set, event.who, event.by, int(isinstance(event, Reply)), moment)
        words = f"{event.who} {event.set} {getattr(event, 'rationale', '')}".casefold()
        self._queue(
            "INSERT OR IGNORE INTO events VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?)", *row, words, _json(event)
        )
        if event.by == "rule":  # Another clone's rule may have gone by other verdicts.
            self._queue("UPDATE sets SET checked = '' WHERE id = ? AND checked != ''", event.set)
        self._unsettled.add(event.set)

    def _queue(self, sql: str, *values: object) -> None:
        """Runs a statement by the end of the transaction, together with others like it."""
        rows = self._pending[sql]
        rows.append(values)
        if len(rows) == _PENDING_ROWS:
            self.connection.executemany(sql, self._pending.pop(sql))

    def _init_new_sets(self) -> None:
        """Counts the new sets as open, and marks for folding those whose events came before them."""
        self.rows("UPDATE standings SET size = size + ? WHERE standing = 0", self._new)
        newest = "SELECT id FROM sets ORDER BY n DESC LIMIT ?"
        sql = f"SELECT set_id FROM ({newest}) AS new CROSS JOIN events ON set_id = new.id"
        self._unsettled.update(set_id for (set_id,) in self.connection.execute(sql, [self._new]))

    def _store_standings(self, set_ids: list[str]) -> None:
        """Folds these sets' events, and files each set with those that stand alike."""
        events, alike = self.events_by_set(set_ids), defaultdict(list)
        for set_id, parts in self._parts(set_ids).items():
            alike[_standing_row(merge(parts), events[set_id])].append(set_id)
        for (*standing, ruled, deferred), members in alike.items():
            row = (*standing, listed(ruled), listed(deferred))
            self.rows(f"INSERT OR IGNORE INTO standings {_STANDING} VALUES (?, ?, ?, ?, ?, ?)", *row)
            found = f"SELECT standing FROM standings WHERE {_STANDING} = (?, ?, ?, ?, ?, ?)"
            self.rows(f"UPDATE sets SET standing = ({found}) WHERE id IN {LIST}", *row, listed(members))

    def mark_checked(self, set_ids: Sequence[str], stamp: str) -> None:
        self.rows(f"UPDATE sets SET checked = ? WHERE id IN {LIST}", stamp, listed(set_ids))

    def number(self, set_id: str) -> int:
        """A set's place in input order, from 1. Zero if there is no such set."""
        found = self.connection.execute("SELECT n FROM sets WHERE id = ?", (set_id,)).fetchone()
        return found[0] if found else 0

    def pages(self, set_ids: Sequence[str]) -> list[list[str]]:
        """Splits ids, in order, into pages whose sets are few and small enough to hold in memory together."""
        if len(set_ids) == 1:
            return [list(set_ids)]
        size = "SELECT total(size) FROM sets JOIN lines USING (n) WHERE sets.id = value"
        sizes = self.connection.execute(f"SELECT value, ({size}) FROM json_each(?)", [listed(set_ids)])
        pages: list[list[str]] = []
        room = 0
        for set_id, length in sizes:
            if length > room or not pages or len(pages[-1]) == _PAGE_SETS:
                pages.append([])
                room = _PAGE_BYTES
            pages[-1].append(set_id)
            room -= length
        return pages

    def sets(self, set_ids: Sequence[str]) -> dict[str, CandidateSet]:
        """The sets that have these ids, by id."""
        found = self._parts(set_ids)
        for parts in found.values():
            require_one_task(parts)
        return {set_id: merge(parts) for set_id, parts in found.items()}

    def set(self, set_id: str) -> CandidateSet | None:
        return self.sets([set_id]).get(set_id)

    def _parts(self, set_ids: Sequence[str]) -> dict[str, list[CandidateSet]]:
        sql = f"SELECT id, start, size FROM sets JOIN lines USING (n) WHERE id IN {LIST} ORDER BY start"
        places, parts = self.rows(sql, listed(set_ids)), defaultdict(list)
        for (set_id, _, _), part in zip(places, self._read(CandidateSet, places), strict=True):
            parts[set_id].append(part)
        return parts

    def verdicts(self, ids: list[str]) -> list[Verdict]:
        """Every verdict ever stored under these ids, oldest first."""
        places = self.rows(f"SELECT * FROM verdicts WHERE id IN {LIST} ORDER BY start", listed(ids))
        return self._read(Verdict, places)

    def events_by_set(self, set_ids: Sequence[str]) -> defaultdict[str, list[AnyEvent]]:
        """The events of these sets, oldest first."""
        events = defaultdict(list)
        sql = f"SELECT set_id, body FROM events WHERE set_id IN {LIST} ORDER BY +moment, n"
        for set_id, body in self.connection.execute(sql, [listed(set_ids)]):
            events[set_id].append(_decode_event(body))
        return events

    def events_where(self, where: str, *values: object) -> list[tuple[float, int, AnyEvent]]:
        rows = self.rows(f"SELECT moment, n, body FROM events WHERE {where}", *values)
        return [(moment, n, _decode_event(body)) for moment, n, body in rows]

    def _read(self, kind: type[Stored], places: list[tuple[str, int, int]]) -> list[Stored]:
        if not places:
            return []
        try:
            descriptor = os.open(self._paths[kind], os.O_RDONLY)
        except FileNotFoundError:
            raise Stale from None
        try:
            records = []
            for name, start, size in places:
                record = decode_line(os.pread(descriptor, size, start), kind)
                # In a rewritten file, another record may lie at exactly this place.
                if isinstance(record, Damage) or (record.id != name and encodable(record.id) != name):
                    raise Stale
                records.append(record)
            return records
        finally:
            os.close(descriptor)


def _standing_row(
    candidate_set: CandidateSet, events: list[AnyEvent]
) -> tuple[str, str, str, str, tuple[str, ...], tuple[str, ...]]:
    """A set's state, by whom and why, the rule's outcome, and the people who decided and who deferred."""
    standing = fold(candidate_set, events)
    rulings = (d for d in standing.live if d.by == "rule")
    rule = min(("unseen" if isinstance(d, UnseenPick) else d.outcome for d in rulings), default="")
    people = [d for d in not_undone(events) if d.by == "person" and d.compared == candidate_set.compared]
    ruled = tuple(sorted({d.who for d in people}))
    deferred = tuple(sorted({d.who for d in people if d.outcome == "defer"}))
    return standing.state, standing.by or "", standing.reason or "", rule, ruled, deferred


def listed(values: Iterable[str | int]) -> str:
    return _json(list(values))


def _json(value: object) -> str:
    return msgspec.json.encode(value).decode()
