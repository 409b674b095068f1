"""Rows from any number of files, gathered into sets by way of a temporary database."""

import marshal
import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import closing

from kbest_tui.intake.files import File
from kbest_tui.intake.mapping import Format
from kbest_tui.intake.merge import Merger, Row, plain
from kbest_tui.intake.names import path_authors
from kbest_tui.intake.options import CONTENT, Options
from kbest_tui.intake.paths import search
from kbest_tui.intake.records import records
from kbest_tui.intake.runs import Runs
from kbest_tui.intake.summary import ImportSummary
from kbest_tui.intake.values import InputError, score
from kbest_tui.model.encoding import digest
from kbest_tui.model.errors import KbestError

_SCHEMA = """
PRAGMA journal_mode = OFF;
CREATE TABLE rows (key TEXT, outputs INTEGER, body BLOB);
CREATE TABLE ids (brief TEXT PRIMARY KEY, key TEXT) WITHOUT ROWID;
"""


def joined(
    inputs: Sequence[tuple[File, Format]], options: Options, account: ImportSummary
) -> Iterator[tuple[str, Row, str]]:
    """The place, the native form and the origin of each set, in the order that outputs first name them."""
    try:
        with closing(sqlite3.connect("")) as database:  # on disk, and gone once closed
            yield from _Join(database, options, account).sets(inputs)
    except sqlite3.OperationalError as error:
        raise KbestError(
            f"Cannot join the files in the temporary folder: {error}. Free space, or set TMPDIR."
        ) from None


class _Join:
    def __init__(self, database: sqlite3.Connection, options: Options, account: ImportSummary) -> None:
        self._db = database
        self._options = options
        self._account = account
        self._runs = Runs()
        self._has_ids = False
        database.executescript(_SCHEMA)

    def sets(self, inputs: Sequence[tuple[File, Format]]) -> Iterator[tuple[str, Row, str]]:
        insert = "INSERT INTO rows VALUES (?, ?, ?)"
        outputs = [(file, mapping) for file, mapping in inputs if mapping.has_outputs]
        self._runs.outputs = [file.path for file, _ in outputs]
        for file, mapping in inputs:
            if not mapping.has_outputs:
                self._db.executemany(insert, self._rows(file, mapping, ""))
        for (file, mapping), author in zip(outputs, path_authors(self._runs.outputs), strict=True):
            default = author if mapping.joins and not file.piped else ""
            self._db.executemany(insert, self._rows(file, mapping, default))
        self._db.execute("CREATE INDEX by_key ON rows (key, outputs)")
        keys = (
            "SELECT key, max(outputs) FROM rows GROUP BY key ORDER BY min(CASE WHEN outputs THEN rowid END)"
        )
        merger = Merger(self._options, self._account)
        for key, has_outputs in self._db.execute(keys):
            if has_outputs:
                found = self._db.execute("SELECT body FROM rows WHERE key = ? ORDER BY outputs, rowid", [key])
                yield merger.merged(key, (marshal.loads(body) for (body,) in found))
            else:
                self._account.tally("task", "no output to join, so left out")
        merger.check_trust()
        for name in self._runs.unmatched():
            self._account.name("Lists of resolved sets that match no run", name, private=True)

    def _rows(self, file: File, mapping: Format, author: str) -> Iterator[tuple[str, bool, bytes]]:
        has_outputs, unplaced = mapping.has_outputs, 0
        # Where other rows name their task, even one that does not is a gap, such as a merged cell leaves.
        allowed = 0 if mapping.origin == "rows" and mapping.paths.keys() & {"set", "brief"} else 1
        for where, record in records(file):
            try:
                if "resolved" in mapping.paths:
                    self._runs.add(file.path, search(mapping.paths["resolved"], record))
                    continue
                for row in mapping.rows(record):
                    task = mapping.task(row)
                    candidates = list(mapping.candidates(row)) if has_outputs else []
                    if _is_filler(task, candidates, mapping):
                        self._account.tally("row", "no brief, author or output, so left out")
                        continue
                    key = self._key(task, candidates, mapping)
                    unplaced += not key
                    if not key and (not candidates or (unplaced > allowed and not self._options.brief)):
                        raise InputError(
                            "nothing says which task this row belongs to. Fill in its id or brief, or name "
                            "their key with --map set=KEY or --map brief=KEY. "
                            "If all the rows answer one task, add --brief."
                        )
                    for candidate in candidates:
                        self._attribute(candidate, file, author, key)
                    task["labels"] = {} if candidates else mapping.labels(row)
                    yield key, bool(candidates), marshal.dumps((where, mapping.origin, task, candidates))
            except InputError as refusal:
                raise KbestError(f"{where}: {refusal}") from None

    def _key(self, task: Row, candidates: list[Row], mapping: Format) -> str:
        """The set's id. It is empty for a lone output of no named task."""
        key: str = task.get("set", "")
        if key and candidates:
            return key
        words = [plain(task.get("brief", "")), plain(task.get("source", ""))]
        if key:
            if any(words):
                self._has_ids = True
                self._db.execute("INSERT OR IGNORE INTO ids VALUES (?, ?)", (digest(words), key))
            return key
        if any(words) and mapping.joins:
            brief = digest(words)
            known = (
                self._has_ids and self._db.execute("SELECT key FROM ids WHERE brief = ?", [brief]).fetchone()
            )
            return str(known[0]) if known else brief[:12]
        # Sorted, because a pair's order is its label.
        said = sorted(digest(*map(c.get, CONTENT)) for c in candidates)
        return digest(words, said)[:12] if len(candidates) > 1 else ""

    def _attribute(self, candidate: Row, file: File, author: str, key: str) -> None:
        candidate["file"] = file.name
        candidate.setdefault("author", author)
        if "score" in candidate:  # here, so that a refusal names this row's line
            candidate["score"] = score(candidate["score"], "score")
        resolved = self._runs.resolved(file.path, str(candidate.get("author")), key)
        if resolved is not None:
            candidate["labels"].setdefault("resolved", resolved)
        if candidate.pop("failed", None):
            self._account.tally("failed request", "kept, with whatever output it had")


def _is_filler(task: Row, candidates: list[Row], mapping: Format) -> bool:
    """Such as a table's row of totals."""
    if mapping.origin != "rows" or "brief" not in mapping.paths or "brief" in task or not candidates:
        return False
    said = CONTENT if "candidates" in mapping.paths else (*CONTENT, "author")
    return not any(candidate.get(field) for candidate in candidates for field in said)
