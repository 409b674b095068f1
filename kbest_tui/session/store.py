"""The one way into a session folder."""

import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Self, TypeVar, cast

import msgspec
from msgspec.structs import replace

from kbest_tui.model.candidates import CandidateSet, IncomingSet
from kbest_tui.model.encoding import encodable
from kbest_tui.model.errors import KbestError
from kbest_tui.model.events import AnyEvent
from kbest_tui.model.settings import FORMAT, Settings
from kbest_tui.model.verdicts import Verdict
from kbest_tui.session import folder
from kbest_tui.session.disk import Lock, writing
from kbest_tui.session.index.queries import Selection
from kbest_tui.session.index.sync import Index, Writer
from kbest_tui.session.key import key_writer
from kbest_tui.session.log import seal
from kbest_tui.session.records import encode_line
from kbest_tui.session.set_writer import Added, SetWriter
from kbest_tui.session.snapshot import SetSnapshot

__all__ = ["Added", "Session", "locked_session"]

T = TypeVar("T")
E = TypeVar("E", bound=AnyEvent)


class Session:
    """Safe to share between threads, and a folder between processes. Reads see the files as of the last
    `refresh` or write; `with session.lock():` makes a read and the write that follows it one step."""

    def __init__(
        self, path: Path, *, create: bool = False, read_only: bool = False, lock: Lock | None = None
    ) -> None:
        if not create:
            folder.require_session(path)
        self.path = path.absolute()
        self.version = 0
        """Goes up with each event recorded, and each refresh that finds something new."""
        self._read_only = read_only
        self.lock = lock or Lock(self.path)
        with folder.create_and_lock(path, self.lock) if create else self.lock():
            self.settings = folder.read_settings(path)
            self._index = Index(self.path, self.lock, read_only=read_only)
            self._seen = self._index.stamps()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._index.close()

    def refresh(self, *, wait: bool = True) -> bool:
        """Takes in what others have written, and says whether there was any."""
        stamps, settings = self._index.stamps(), folder.read_settings(self.path)
        try:
            self._index.refresh(wait=wait)
        except BlockingIOError:
            return False
        changed = (stamps, settings) != (self._seen, self.settings)
        self._seen, self.settings = stamps, settings
        self.version += changed
        return changed

    @property
    def sets(self) -> Selection:
        return Selection(self._index)

    @property
    def damage(self) -> list[tuple[str, str]]:
        """The file and the fault, for each record that had to be left out."""
        return self._index.read(lambda tables: tables.rows("SELECT file, why FROM damage"))

    def set(self, set_id: str) -> CandidateSet:
        if found := self._index.read(lambda tables: tables.set(encodable(set_id))):
            return found
        raise KbestError(f"{self.path.name} has no set {set_id!r}. `kbest export` lists them.")

    def snapshot(self, set_id: str) -> SetSnapshot:
        candidate_set = self.set(set_id)
        return SetSnapshot(candidate_set, self.events_of(candidate_set.id), self.settings, self.verdicts)

    def snapshots(self, selection: Selection | None = None) -> Iterator[SetSnapshot]:
        return (self.snapshot(summary.id) for summary in selection or self.sets)

    def has_grown(self, set_id: str) -> bool:
        sql = "SELECT 1 FROM sets JOIN lines USING (n) WHERE id = ? AND candidates"
        return len(self._index.read(lambda tables: tables.rows(sql, encodable(set_id)))) > 1

    def verdicts(self, ids: list[str]) -> list[Verdict]:
        return self._index.read(lambda tables: tables.verdicts(ids))

    def events_of(self, set_id: str) -> list[AnyEvent]:
        """Oldest first. Events on the session as a whole have the set id ""."""
        return self._index.read(lambda tables: tables.events(encodable(set_id)))

    def timeline(self, by: str = "", words: str = "", set_id: str | None = None) -> list[int]:
        """Handles for `event`, oldest first, good until the next refresh. `words` may be in a name, a set's
        id or a rationale. Judges' raw replies are left out."""
        conditions = {"by = ?": by or None, "set_id = ?": set_id, "instr(words, ?)": words.casefold() or None}
        given = {sql: encodable(value) for sql, value in conditions.items() if value is not None}
        order = "+moment" if set_id is not None else "moment"  # The plus keeps SQLite on the set's index.
        where = " AND ".join(["NOT reply", *given])
        sql = f"SELECT json_group_array(n) FROM (SELECT n FROM events WHERE {where} ORDER BY {order}, n)"
        [(handles,)] = self._index.read(lambda tables: tables.rows(sql, *given.values()))
        return msgspec.json.decode(handles, type=list[int])

    def event(self, handle: int) -> AnyEvent:
        for _, _, event in self._index.read(lambda tables: tables.events_where("n = ?", handle)):
            return event
        raise KbestError(f"the logs of {self.path.name} were rewritten meanwhile. Open it again.")

    def events_by(self, person: str) -> Iterator[AnyEvent]:
        """Newest first, and read only as far as they are asked for."""
        where = "by = 'person' AND who = ? AND (moment, n) < (?, ?) ORDER BY moment DESC, n DESC LIMIT 16"
        before = [math.inf, 0]
        while page := self._index.read(lambda tables: tables.events_where(where, encodable(person), *before)):
            yield from (event for *_, event in page)
            before[:] = page[-1][:2]

    def configure(self, change: Callable[[Settings], Settings]) -> None:
        with self.lock():
            before = folder.read_settings(self.path)
            if (after := change(before)) != before:
                self._require_writable()
                after = replace(after, format=FORMAT)
                folder.write_settings(self.path, after)
            self.settings = after

    def add(self, incoming_sets: Iterable[IncomingSet], *, skip_known: bool = False) -> Added:
        """All or nothing. `arrivals` may be gone through twice, and the lock is held meanwhile."""

        def work(writer: Writer) -> Added:
            adding = SetWriter(writer, self.settings.seed, skip_known=skip_known)
            with key_writer(self.path) as key:
                for arrival in incoming_sets:
                    set_id, keys, known = adding.take(arrival.set)
                    if arrival.correct:
                        key.write(set_id, keys, arrival.correct, known=known)
                return adding.finish()  # Inside, so that the labels go too if the sets do not fit.

        return self._write(folder.SETS, work)

    def record_verdicts(self, verdicts: Sequence[Verdict]) -> None:
        def work(writer: Writer) -> None:
            for verdict in verdicts:
                writer.write(encode_line(verdict), verdict)

        if verdicts:
            self._write(folder.VERDICTS, work)

    def record(self, *events: E) -> list[E]:
        """Events by one author, on disk when this returns. They come back with their ids."""

        def work(writer: Writer) -> list[E]:
            sealed = []
            for event in events:
                raw, record = seal(event, writer.progress.tip)
                writer.write(raw, record)
                sealed.append(cast(E, record.event))
            return sealed

        if not events:
            return []
        folder.require_session(self.path)
        self.version += 1
        return self._write(folder.log_name(self.path, events[0].who, events[0].by), work)

    def mark_checked(self, set_ids: Sequence[str], stamp: str) -> None:
        """A note for `Selection.not_checked`. It goes when the set changes, or the index does."""
        with self.lock():
            self._index.read(lambda tables: tables.mark_checked(set_ids, stamp))

    def _write(self, name: str, work: Callable[[Writer], T]) -> T:
        with writing(self.path / name), self.lock():
            self._require_writable()
            if self.settings.format < FORMAT:
                # An older kbest must refuse the session, or it would take new fields for damage.
                self.configure(lambda settings: replace(settings, format=FORMAT))
            return self._index.write(name, work)

    def _require_writable(self) -> None:
        if self._read_only:
            raise KbestError(f"{self.path} was opened for reading only")
        # Since it was opened, a newer kbest may have converted the folder, or another session replaced it.
        if folder.read_settings(self.path).seed != self.settings.seed:
            raise KbestError(f"{self.path} has been replaced by another session. Open it again.")


@contextmanager
def locked_session(path: Path, *, create: bool = False) -> Iterator[Session]:
    """Locked, level with the files, and closed afterwards: no connection is left for a fork to inherit."""
    session = Session(path, create=create)
    with session.lock(), session:
        session.refresh()
        yield session
