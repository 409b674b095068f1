"""The columns of some rows, with what their values show about them."""

import re
from collections.abc import Iterable, Iterator
from itertools import islice
from typing import Any

from kbest_tui.intake.chat import turns_of
from kbest_tui.intake.paths import quoted
from kbest_tui.intake.unclear import Maps, Unclear
from kbest_tui.intake.vocabulary import KNOWN, MAX_COLUMNS, folded, role_of

_TOKEN = re.compile(r"[\w./@+-]+", re.ASCII)
_LIST = re.compile(r"""\[\s*\{?\s*["']""")
_FIGURE = re.compile(r"-?[\d.,]+%?|true|false", re.IGNORECASE)


def keyed_rows(document: dict[str, Any]) -> list[Maps]:
    """Proposals for an object that holds a row, or an output, under each task's id."""
    kinds = set(map(type, document.values()))
    if kinds == {dict}:
        has_ids = "id" in next(iter(document.values()))
        return [{"rows": "entries(@)"} if has_ids else {"rows": "entries(@)", "set": "key"}]
    is_keyed = kinds == {str} and not any(folded(key) in KNOWN for key in islice(document, MAX_COLUMNS))
    return [{"rows": "entries(@)", "set": "key", "text": "value"}] if is_keyed else []


class Columns:
    """Some columns of a sample of rows. Each goes by its folded name."""

    def __init__(self, rows: Iterable[Any], keys: dict[str, str] | None = None) -> None:
        self.rows = [row for row in rows if isinstance(row, dict)]
        self._keys = {folded(key): key for row in self.rows for key in row} if keys is None else keys
        if len(self._keys) > MAX_COLUMNS:
            raise Unclear(f"over the limit of {MAX_COLUMNS:,} keys a row.", keyed_rows(self.rows[0]))

    def __contains__(self, name: str) -> bool:
        return name in self._keys

    def __iter__(self) -> Iterator[str]:
        return iter(self._keys)

    def only(self, names: Iterable[str]) -> "Columns":
        """These columns alone."""
        return Columns(self.rows, {name: self._keys[name] for name in names})

    def unused(self, paths: Iterable[str]) -> "Columns":
        """The columns that are none of these paths."""
        used = set(paths)
        return self.only(name for name in self if self.path(name) not in used)

    def first_named(self, table: dict[str, tuple[str, ...]]) -> dict[str, str]:
        """For each field in the table, the first of its names that is a column no earlier field took."""
        found: dict[str, str] = {}
        for field, names in table.items():
            if name := next((name for name in names if name in self and name not in found.values()), None):
                found[field] = name
        return found

    def without(self, *names: str) -> "Columns":
        """All the columns but these."""
        return self.only(name for name in self if name not in names)

    def key(self, name: str) -> str:
        """The column's name as it is written."""
        return self._keys[name]

    def keys(self, names: Iterable[str]) -> list[str]:
        """Each column's name as it is written."""
        return [self._keys[name] for name in names]

    def path(self, name: str) -> str:
        """The column as JMESPath."""
        return quoted(self._keys[name])

    def named(self, text: str) -> list[str]:
        """The column, or the columns with commas between them, that a user's text names."""
        names = [folded(text)] if folded(text) in self else [folded(name) for name in text.split(",")]
        return names if all(name in self for name in names) else []

    def spelt(self, text: str) -> str:
        """A user's path as JMESPath. Several columns become an object."""
        paths = [self.path(name) for name in self.named(text)]
        if len(paths) > 1:
            return "{" + ", ".join(f"{path}: {path}" for path in paths) + "}"
        return paths[0] if paths else text

    def values(self, name: str) -> list[Any]:
        """The column's values that are not blank."""
        key = self._keys[name]
        return [row[key] for row in self.rows if row.get(key) not in (None, "")]

    def has_words(self, name: str) -> bool:
        """Whether any value is text with a letter in it, or a conversation."""
        return any(
            any(map(str.isalpha, value)) if isinstance(value, str) else turns_of(value, "user")
            for value in self.values(name)
        )

    def has_prose(self, name: str) -> bool:
        """Whether any value is text that is more than a word, a number or an id."""
        return any(
            isinstance(value, str) and any(map(str.isalpha, value)) and not _TOKEN.fullmatch(value.strip())
            for value in self.values(name)
        )

    def has_only_figures(self, name: str) -> bool:
        """Whether each of the column's values is a number, true or false."""
        return all(_FIGURE.fullmatch(str(value)) for value in self.values(name))

    def spells_lists(self, name: str) -> bool:
        """Whether each value is the text of a list, as in a table that pandas saved."""
        values = self.values(name)
        return bool(values) and all(isinstance(value, str) and _LIST.match(value) for value in values)

    def distinct(self, name: str) -> int:
        """How many different values the column has."""
        return len(set(map(repr, self.values(name))))

    def neutral(self) -> list[str]:
        """The columns that may say what a task is, as far as their names go."""
        return [name for name in self if role_of(name) in ("unknown", "aside")]
