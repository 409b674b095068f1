"""Takes sets into a session, all or nothing."""

import pickle
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import IO, Self

import msgspec

from kbest_tui.model.candidates import IncomingSet
from kbest_tui.model.errors import KbestError
from kbest_tui.session.declare import SettingsUpdate
from kbest_tui.session.disk import Lock
from kbest_tui.session.folder import create_and_lock
from kbest_tui.session.store import Added, Session

HOME = Path(".kbest")
"""Holds the sessions that nobody named a folder for."""

_BUFFER = 1 << 20

_pack = msgspec.msgpack.Encoder().encode
_unpack = msgspec.msgpack.Decoder(IncomingSet).decode


def add(
    path: Path, incoming_sets: Iterable[IncomingSet], declared: SettingsUpdate, *, skip_known: bool = False
) -> tuple[Session, Added]:
    """The input is read to its end first, so that a slow one holds no lock."""
    lock = Lock(path.absolute())
    with _Spool() as spool, ExitStack() as on_failure:
        spool.fill(incoming_sets)
        with create_and_lock(path, lock):
            session = on_failure.enter_context(Session(path, lock=lock))
            if session.settings.shared:
                raise KbestError(f"{path} is a blind copy. Add sets to the original, and share it again.")
            declared.apply(session.settings)  # If it is refused, then before any set is stored.
            added = session.add(spool, skip_known=skip_known)
            session.configure(declared.apply)
        if path.parent == HOME and not (HOME / ".gitignore").exists():
            (HOME / ".gitignore").write_text("*\n")
        on_failure.pop_all()
    return session, added


class _Spool:
    """Arrivals that can be gone through again. All but the last megabyte wait in a temporary file."""

    def __init__(self) -> None:
        self._file: IO[bytes] | None = None
        self._batches = 0
        self._last: list[bytes | IncomingSet] = []

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if self._file:
            with suppress(OSError):
                self._file.close()

    def fill(self, incoming_sets: Iterable[IncomingSet]) -> None:
        size = 0
        for arrival in incoming_sets:
            try:
                self._last.append(packed := _pack(arrival))
                size += len(packed)
            except (UnicodeEncodeError, OverflowError):  # A lone surrogate or a huge number: pickle's job.
                self._last.append(arrival)
                size += len(pickle.dumps(arrival))
            if size > _BUFFER:
                self._spill()
                size = 0

    def _spill(self) -> None:
        try:
            self._file = self._file or tempfile.TemporaryFile()  # noqa: SIM115
            pickle.dump(self._last, self._file, pickle.HIGHEST_PROTOCOL)
            self._file.flush()
        except OSError as error:
            raise KbestError(
                f"{error.strerror}: cannot hold the input in the temporary folder. Set TMPDIR to another."
            ) from error
        self._batches += 1
        self._last = []

    def __iter__(self) -> Iterator[IncomingSet]:
        for batch in self._stored():
            yield from (_unpack(item) if isinstance(item, bytes) else item for item in batch)

    def _stored(self) -> Iterator[list[bytes | IncomingSet]]:
        if self._file:
            self._file.seek(0)
            yield from (pickle.load(self._file) for _ in range(self._batches))
        yield self._last
