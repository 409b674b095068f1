"""The index's SQLite file. Nothing in it is precious: whatever is wrong with it, it is made again."""

import shutil
import sqlite3
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from functools import partial
from pathlib import Path

from kbest_tui.model.errors import KbestError
from kbest_tui.session.disk import stamp

# The version is in the name, so two releases of kbest can share a session.
_FILE = "4.sqlite"
_PRAGMAS = "PRAGMA synchronous = NORMAL; PRAGMA journal_size_limit = 4000000; PRAGMA cache_size = -8000"

# Sets that stand alike share a row of `standings`, which counts them. A queue is a few of those rows, so
# neither its length nor its next set takes a pass over the sets. `ruled` and `deferred` list people.
_SCHEMA = """
CREATE TABLE files (name TEXT PRIMARY KEY, stamp TEXT, size INT, checksum INT, tip TEXT, moment REAL);
CREATE TABLE damage (file TEXT, why TEXT);
CREATE TABLE standings (
    standing INTEGER PRIMARY KEY, state TEXT, by TEXT, reason TEXT, rule TEXT, ruled TEXT, deferred TEXT,
    size INT DEFAULT 0, UNIQUE (state, by, reason, rule, ruled, deferred)
);
INSERT INTO standings VALUES (0, 'open', '', '', '', '[]', '[]', 0);
CREATE TABLE sets (
    n INTEGER PRIMARY KEY, id TEXT UNIQUE, quoted INT, checked TEXT DEFAULT '', standing INT DEFAULT 0
);
CREATE INDEX sets_by_standing ON sets (standing, n);
CREATE TRIGGER recount AFTER UPDATE OF standing ON sets BEGIN
    UPDATE standings SET size = size - 1 WHERE standing = old.standing;
    UPDATE standings SET size = size + 1 WHERE standing = new.standing;
END;
CREATE TABLE gists (n INTEGER PRIMARY KEY, gist TEXT);
CREATE TABLE lines (n INT, start INT, size INT, candidates INT, PRIMARY KEY (n, start)) WITHOUT ROWID;
CREATE TABLE verdicts (id TEXT, start INT, size INT, PRIMARY KEY (id, start)) WITHOUT ROWID;
CREATE TABLE events (
    n INTEGER PRIMARY KEY, id TEXT UNIQUE, set_id TEXT, who TEXT, by TEXT, reply INT, moment REAL,
    words TEXT, body TEXT
);
CREATE INDEX events_by_set ON events (set_id);
CREATE INDEX events_by_person ON events (who, moment) WHERE by = 'person';
CREATE INDEX events_in_order ON events (moment, n, by, reply, words);
"""


class Stale(KbestError):
    """The index does not describe the files."""

    def __init__(self) -> None:
        super().__init__("the session's files keep changing while they are being read. Try again.")


class Connection(sqlite3.Connection):
    unguarded: tuple[Path, str] | None = None
    """A file that is read without SQLite's locks, and its stamp when it was opened."""

    def require_unchanged(self) -> None:
        if self.unguarded and stamp(self.unguarded[0]) != self.unguarded[1]:
            raise Stale


def sources(folder: Path, *, read_only: bool) -> list[Callable[[], Connection]]:
    """Ways to come by an index, best first. The later ones serve a read-only folder or a full disk."""
    file = folder / _FILE
    shared = [] if read_only else [partial(_shared, file), partial(_afresh, file)]
    private = [partial(_private_copy, file), partial(_blank, ""), partial(_blank, ":memory:")]
    return [*shared, partial(_untouched, file), *private]


def empty(connection: Connection) -> None:
    for table in ("files", "damage", "sets", "gists", "lines", "verdicts", "events"):
        connection.execute(f"DELETE FROM {table}")
    connection.execute("UPDATE standings SET size = 0")


def _shared(file: Path) -> Connection:
    with _connecting(file.as_uri()) as connection:
        connection.executescript(_PRAGMAS)
        _require_made_here(connection, file)
    return connection


def _afresh(file: Path) -> Connection:
    shutil.rmtree(file.parent, ignore_errors=True)
    try:
        file.parent.mkdir()
    except OSError as error:
        raise Stale from error
    with _connecting(file.as_uri()) as connection:
        connection.executescript("PRAGMA synchronous = OFF; PRAGMA journal_mode = WAL")
        connection.executescript(f"BEGIN; {_SCHEMA} PRAGMA user_version = {_inode_tag(file)}; COMMIT")
        connection.executescript(_PRAGMAS)
    return connection


def _untouched(file: Path) -> Connection:
    """Changes no byte, and so serves only for as long as it is level with the files."""
    in_use = Path(f"{file}-wal").exists()
    with _connecting(f"{file.as_uri()}?mode=ro&{'readonly_shm' if in_use else 'immutable'}=1") as connection:
        connection.unguarded = None if in_use else (file, stamp(file))
        _require_made_here(connection, file)
    return connection


def _private_copy(file: Path) -> Connection:
    with closing(_untouched(file)) as original, _connecting("") as connection:
        original.backup(connection)
        original.require_unchanged()
    return connection


def _blank(address: str) -> Connection:
    with _connecting(address) as connection:
        connection.executescript(_SCHEMA)
    return connection


def _require_made_here(connection: Connection, file: Path) -> None:
    """An index that came with a copy of the session may have been caught in the middle of a change."""
    if connection.execute("PRAGMA user_version").fetchall() != [(_inode_tag(file),)]:
        raise Stale


def _inode_tag(file: Path) -> int:
    return file.stat().st_ino % 0x7FFFFFFF + 1


@contextmanager
def _connecting(address: str) -> Iterator[Connection]:
    """Closes the connection only if the block fails."""
    connection = sqlite3.connect(
        address, uri=True, isolation_level=None, check_same_thread=False, timeout=60, factory=Connection
    )
    try:
        yield connection
    except BaseException as error:
        connection.close()
        if isinstance(error, OSError):
            raise Stale from error
        raise
