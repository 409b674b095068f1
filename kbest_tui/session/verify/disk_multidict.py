"""What `verify` has to remember, kept on disk so that its memory does not grow with the session."""

import pickle
import sqlite3
import weakref
from typing import Generic, TypeVar

from kbest_tui.model.encoding import encodable

T = TypeVar("T")


class DiskMultiDict(Generic[T]):
    """Lists of values by key."""

    def __init__(self) -> None:
        self._database = sqlite3.connect("", check_same_thread=False)
        self._database.executescript("CREATE TABLE shelf (key, value); CREATE INDEX by_key ON shelf (key)")
        weakref.finalize(self, self._database.close)

    def add(self, key: str, value: T) -> None:
        self._database.execute("INSERT INTO shelf VALUES (?, ?)", (encodable(key), pickle.dumps(value)))

    def __getitem__(self, key: str) -> list[T]:
        """Empty for a key that has none."""
        rows = self._database.execute(
            "SELECT value FROM shelf WHERE key = ? ORDER BY rowid", [encodable(key)]
        )
        return [pickle.loads(value) for (value,) in rows]

    def __len__(self) -> int:
        return int(self._database.execute("SELECT count(DISTINCT key) FROM shelf").fetchone()[0])
