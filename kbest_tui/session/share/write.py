"""Writes a blind copy of a session for an outside reviewer, whole or not at all."""

import json
import tempfile
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from kbest_tui.blind.view import masker_for
from kbest_tui.model.candidates import is_code
from kbest_tui.model.errors import KbestError
from kbest_tui.session import folder
from kbest_tui.session.index.queries import Selection
from kbest_tui.session.records import encode_line
from kbest_tui.session.share.copy import blind_copy, blind_settings
from kbest_tui.session.snapshot import SetSnapshot
from kbest_tui.session.store import Session
from kbest_tui.text.fields import spell

Text = tuple[str, str, bool]
"""Where it stands, what it says, and whether it is code."""


def share(
    session: Session, selection: Selection, out: Path, progress: Callable[[int, int], None] = lambda *_: None
) -> None:
    """The copy has no log, not even the rule's, so all that appears in its `log/` is safe to bring back."""
    out = out.resolve()
    if out.exists() and (not out.is_dir() or any(out.iterdir())):
        raise KbestError(f"{out} is there already. Name a new or empty folder.")
    nearest = next(parent for parent in out.parents if parent.exists())
    with tempfile.TemporaryDirectory(prefix=".kbest-share-", dir=nearest) as scratch:
        draft = Path(scratch) / "copy"
        _write(session, selection, draft, progress)
        out.mkdir(parents=True, exist_ok=True)
        # The settings go last, since they are what makes a folder a session.
        for path in sorted(draft.iterdir(), key=lambda path: path.name == folder.SETTINGS):
            path.rename(out / path.name)
    with suppress(OSError):  # The reviewer's log needs a place to come back to, unless this is read-only.
        (session.path / folder.LOGS).mkdir(exist_ok=True)


def _write(session: Session, selection: Selection, draft: Path, progress: Callable[[int, int], None]) -> None:
    folder.create(draft)
    settings = blind_settings(session.settings, folder.read_settings(draft).seed)
    folder.write_settings(draft, settings)
    total = selection.count()
    with (draft / folder.SETS).open("wb") as sets, (draft / folder.VERDICTS).open("wb") as verdicts:
        for done, snapshot in enumerate(session.snapshots(selection)):
            progress(done, total)
            copy, found = blind_copy(snapshot, settings)
            set_line, verdict_lines = encode_line(copy), [encode_line(verdict) for verdict in found]
            _scan(snapshot, json.loads(set_line), [json.loads(line) for line in verdict_lines])
            sets.write(set_line)
            verdicts.writelines(verdict_lines)


def _scan(snapshot: SetSnapshot, written: dict[str, Any], verdicts: list[dict[str, Any]]) -> None:
    """Reads back the very bytes of the copy, apart from the code that masked them."""
    masker = masker_for(snapshot.set, snapshot.settings)
    texts = [*_texts(written, code=is_code(snapshot.set.language)), *_texts(verdicts)]
    for place, text, code in dict.fromkeys([("id", written["id"], False), *texts]):
        if masker.spans(text, code=code):
            raise KbestError(
                f"nothing was shared: a marker or an author's name survives in the {place} of set"
                f" {snapshot.set.id!r}. It cannot be masked there,"
                " so add the sets to a new session without it."
            )


def _texts(record: Any, place: str = "", *, code: bool = False) -> Iterator[Text]:
    """All that came from outside, which is all but the format's own names, digests and statuses."""
    if isinstance(record, list):
        for item in record:
            yield from _texts(item, place, code=code)
    elif isinstance(record, dict):
        for name, value in record.items():
            if name == "fields":
                yield from ((name, text, False) for text in _spelled(value))
            elif name not in ("id", "key", "keys", "status", "kind", "origin", "family"):
                yield from _texts(value, name, code=code)
    elif isinstance(record, str):
        yield place, record, place == "patch" or (code and place == "text")


def _spelled(value: Any) -> Iterator[str]:
    if isinstance(value, dict | list):
        for item in (*value, *value.values()) if isinstance(value, dict) else value:
            yield from _spelled(item)
    elif value is not None and not isinstance(value, bool):
        yield spell(value)
