"""Takes an input's sets into a session, all or nothing."""

import tempfile
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from kbest_tui.model.candidates import IncomingSet
from kbest_tui.model.encoding import encodable
from kbest_tui.model.errors import KbestError
from kbest_tui.session.declare import SettingsUpdate
from kbest_tui.session.disk import replace_file
from kbest_tui.session.folder import create_and_lock
from kbest_tui.session.lock import Lock
from kbest_tui.session.records import Damage, decode_line, encode_line
from kbest_tui.session.store import Added, Session

HOME = Path(".kbest")
"""Holds the sessions that nobody named a folder for."""

_IN_MEMORY = 1 << 20
_BUFFER = 1 << 16
_SETS_AN_UPDATE = 100


def add(
    path: Path,
    incoming_sets: Iterable[IncomingSet],
    declared: SettingsUpdate,
    *,
    skip_known: bool = False,
    progress: Callable[[int, int], None] = lambda done, total: None,
) -> tuple[Session, Added]:
    """Adds sets and settings to the session at `path`, which is made if need be, and returns it open.

    The input is read to its end first, so that a slow one holds no lock. `progress` counts the sets
    as they are stored after that.
    """
    lock = Lock(path.absolute())
    with _spooled(incoming_sets, progress) as groups, ExitStack() as on_failure:
        with create_and_lock(path, lock):
            session = on_failure.enter_context(Session(path, lock=lock))
            if session.settings.shared:
                raise KbestError(f"{path} is a blind copy. Add sets to the original, and share it again.")
            added = session.add_groups(groups, declared.apply, skip_known=skip_known)
        if path.parent == HOME and not (HOME / ".gitignore").exists():
            with suppress(KbestError):  # The sets are stored by now, and the next add tries again.
                replace_file(HOME / ".gitignore", b"*\n")
        on_failure.pop_all()
    return session, added


@contextmanager
def _spooled(
    incoming_sets: Iterable[IncomingSet], progress: Callable[[int, int], None]
) -> Iterator[Iterator[list[IncomingSet]]]:
    """Reads the whole input, and gives it back with each set's parts together. A large one waits on disk."""
    spool = tempfile.SpooledTemporaryFile(_IN_MEMORY, buffering=_BUFFER)  # noqa: SIM115
    offsets: defaultdict[str, list[int]] = defaultdict(list)

    def load(offset: int) -> IncomingSet:
        spool.seek(offset)
        if isinstance(incoming := decode_line(spool.readline(), IncomingSet), Damage):
            raise KbestError(f"a set of the input cannot be stored: {incoming.why}")
        return incoming

    def groups() -> Iterator[list[IncomingSet]]:
        for done, parts in enumerate(offsets.values()):
            if not done % _SETS_AN_UPDATE:
                progress(done, len(offsets))
            yield list(map(load, parts))

    try:
        size = 0
        for incoming in incoming_sets:
            offsets[encodable(incoming.set.id)].append(size)
            try:
                size += spool.write(encode_line(incoming))
            except OSError as error:
                raise _no_room(error) from error
        try:
            spool.flush()
        except OSError as error:
            raise _no_room(error) from error
        yield groups()
    finally:
        with suppress(OSError):  # Closing tries a write that failed once more.
            spool.close()


def _no_room(error: OSError) -> KbestError:
    return KbestError(
        f"{error.strerror}: cannot hold the input in the temporary folder. Set TMPDIR to another."
    )
