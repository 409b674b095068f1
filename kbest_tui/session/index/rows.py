"""How records enter the index, and how they are found again."""

import os
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TypeVar

import msgspec

from kbest_tui.model.candidates import CandidateSet
from kbest_tui.model.encoding import encodable
from kbest_tui.model.events import AnyEvent, Reply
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

    def rows(self, sql: str, *values: object) -> list[Any]:
        return self.connection.execute(sql, values).fetchall()

    @contextmanager
    def transaction(self) -> Iterator[None]:
        """The transaction in which records are taken. At its end, each set they bear on is folded again."""
        self._unsettled, self._new = set(), 0
        with self.connection:
            self.rows("BEGIN IMMEDIATE")
            yield
            if self._new:
                self._init_new_sets()
            for set_id in sorted(self._unsettled):
                if parts := self._parts(set_id):
                    self._store_standing(merge(parts), self.events(set_id))
            self.rows("UPDATE state SET revision = random()")

    def take_set(self, part: CandidateSet, start: int, size: int) -> None:
        execute, set_id = self.connection.execute, encodable(part.id)
        quoted = int(bool(part.source))  # Which keys hold quotes depends on the settings.
        inserted = execute("INSERT OR IGNORE INTO sets (id, quoted) VALUES (?, ?)", (set_id, quoted))
        if inserted.rowcount:
            n = inserted.lastrowid
            gist = f"{part.brief[:GIST_LENGTH]}\n{part.source[:GIST_LENGTH]}".strip("\n")
            execute("INSERT INTO gists VALUES (?, ?)", (n, encodable(gist)))
            self._new += 1
        else:
            n = self.number(set_id)
            execute("UPDATE sets SET quoted = quoted OR ?, checked = '' WHERE n = ?", (quoted, n))
            self._unsettled.add(set_id)
        execute("INSERT INTO lines VALUES (?, ?, ?, ?)", (n, start, size, len(part.candidates)))

    def take_verdict(self, verdict: Verdict, start: int, size: int) -> None:
        self.rows("INSERT INTO verdicts VALUES (?, ?, ?)", encodable(verdict.id), start, size)

    def take_event(self, event: AnyEvent, moment: float) -> None:
        row = (event.id, event.set, event.who, event.by, int(isinstance(event, Reply)), moment)
        words = f"{event.who} {event.set} {getattr(event, 'rationale', '')}".casefold()
        sql = "INSERT OR IGNORE INTO events VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?)"
        self.rows(sql, *row, words, _json(event))
        if event.by == "rule":  # Another clone's rule may have gone by other verdicts.
            self.rows("UPDATE sets SET checked = '' WHERE id = ? AND checked != ''", event.set)
        self._unsettled.add(event.set)

    def _init_new_sets(self) -> None:
        """Counts the new sets as open, and marks for folding those whose events came before them."""
        self.rows("UPDATE standings SET size = size + ? WHERE standing = 0", self._new)
        newest = "SELECT id FROM sets ORDER BY n DESC LIMIT ?"
        sql = f"SELECT set_id FROM ({newest}) AS new CROSS JOIN events ON set_id = new.id"
        self._unsettled.update(set_id for (set_id,) in self.connection.execute(sql, [self._new]))

    def _store_standing(self, candidate_set: CandidateSet, events: list[AnyEvent]) -> None:
        standing = fold(candidate_set, events)
        rule = min((d.outcome for d in standing.live if d.by == "rule"), default="")
        people = [d for d in not_undone(events) if d.by == "person" and d.compared == candidate_set.compared]
        ruled = listed(sorted({d.who for d in people}))
        deferred = listed(sorted({d.who for d in people if d.outcome == "defer"}))
        row = (standing.state, standing.by or "", standing.reason or "", rule, ruled, deferred)
        self.rows(f"INSERT OR IGNORE INTO standings {_STANDING} VALUES (?, ?, ?, ?, ?, ?)", *row)
        alike = f"SELECT standing FROM standings WHERE {_STANDING} = (?, ?, ?, ?, ?, ?)"
        self.rows(f"UPDATE sets SET standing = ({alike}) WHERE id = ?", *row, candidate_set.id)

    def mark_checked(self, set_ids: Sequence[str], stamp: str) -> None:
        self.rows(f"UPDATE sets SET checked = ? WHERE id IN {LIST}", stamp, listed(set_ids))

    def number(self, set_id: str) -> int:
        """A set's place in input order, from 1. Zero if there is no such set."""
        found = self.connection.execute("SELECT n FROM sets WHERE id = ?", (set_id,)).fetchone()
        return found[0] if found else 0

    def set(self, set_id: str) -> CandidateSet | None:
        if not (parts := self._parts(set_id)):
            return None
        require_one_task(parts)
        return merge(parts)

    def _parts(self, set_id: str) -> list[CandidateSet]:
        sql = "SELECT id, start, size FROM sets JOIN lines USING (n) WHERE id = ? ORDER BY start"
        places = self.rows(sql, set_id)
        return self._read(CandidateSet, places) if places else []

    def verdicts(self, ids: list[str]) -> list[Verdict]:
        """Every verdict ever stored under these ids, oldest first."""
        places = self.rows(f"SELECT * FROM verdicts WHERE id IN {LIST} ORDER BY start", listed(ids))
        return self._read(Verdict, places) if places else []

    def events(self, set_id: str) -> list[AnyEvent]:
        return [event for _, _, event in self.events_where("set_id = ? ORDER BY +moment, n", set_id)]

    def events_where(self, where: str, *values: object) -> list[tuple[float, int, AnyEvent]]:
        rows = self.rows(f"SELECT moment, n, body FROM events WHERE {where}", *values)
        return [(moment, n, _decode_event(body)) for moment, n, body in rows]

    def _read(self, kind: type[Stored], places: list[tuple[str, int, int]]) -> list[Stored]:
        try:
            descriptor = os.open(self._paths[kind], os.O_RDONLY)
        except FileNotFoundError:
            raise Stale from None
        try:
            records = []
            for name, start, size in places:
                record = decode_line(os.pread(descriptor, size, start), kind)
                # In a rewritten file, another record may lie at exactly this place.
                if isinstance(record, Damage) or encodable(record.id) != name:
                    raise Stale
                records.append(record)
            return records
        finally:
            os.close(descriptor)


def listed(values: Iterable[str | int]) -> str:
    return _json(list(values))


def _json(value: object) -> str:
    return msgspec.json.encode(value).decode()
