"""Inspect's .eval container: a zip file with a member for each sample."""

import json
import re
from collections.abc import Iterator
from typing import Any

from kbest_tui.intake.files import File
from kbest_tui.intake.readers.archive import DAMAGE, Archive
from kbest_tui.model.errors import KbestError


def eval_records(file: File) -> Iterator[tuple[str, Any]]:
    """Each sample as a log of its own, in the shape of Inspect's .json logs."""
    try:
        with Archive(file) as archive:
            # A run that was interrupted has no header yet.
            start = "header.json" if "header.json" in archive.names else "_journal/start.json"
            header = json.loads(archive.read(start))
            log = {"eval": header["eval"], "plan": header.get("plan")}
            samples = [name for name in archive.names if re.fullmatch(r"samples/.*\.json", name)]
            for done, name in enumerate(sorted(samples, key=_by_number), 1):
                yield f"{file.name}, {name}", log | {"samples": [json.loads(archive.read(name))]}
                if file.on_read:
                    file.on_read(file.size * done // len(samples))
    except DAMAGE:
        raise KbestError(
            f"{file.name}: not an Inspect log, or a damaged one. Write it again with `inspect log convert`."
        ) from None


def _by_number(name: str) -> str:
    return re.sub(r"\d+", lambda digits: digits[0].zfill(20), name)
