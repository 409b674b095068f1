"""The fingerprint that 0.1.0 stored. It shows whether the verdicts of an older session still hold."""

import hashlib
import re
from collections.abc import Iterable
from itertools import islice
from pathlib import Path

from kbest_tui.model.encoding import digest
from kbest_tui.oracles.files import files_in, text_of

_MOST_FILES = 2_000
_MOST_BYTES = 32 * 1024 * 1024
_IMPORT = re.compile(r"^\s*(?:from|import)\s+\.?(\w+)", re.MULTILINE)
_REFERENCE = re.compile(r'"\$ref"\s*:\s*"([^"#:]+)["#]')


def fingerprint_in_format_1(names: Iterable[str], home: Path) -> str:
    return digest({name: [_content(file) for file in _parts(home / name)] for name in names})


def _parts(path: Path) -> list[Path]:
    """Returns a path's files, with the modules that it imports and the schemas that it refers to."""
    parts = list(islice(files_in(path), _MOST_FILES))
    for file in parts if path.is_file() else ():
        if file.suffix == ".py":
            modules = _IMPORT.findall(text_of(file))
            near = [file.parent / name for module in modules for name in (f"{module}.py", module)]
        else:
            near = [file.parent / name for name in _REFERENCE.findall(text_of(file))]
        found = (part.resolve() for place in near for part in islice(files_in(place), _MOST_FILES))
        wanted = (part for part in found if file.suffix != ".py" or part.suffix == ".py")
        parts += [part for part in dict.fromkeys(wanted) if part not in parts]
    return parts


def _content(file: Path) -> tuple[str, int, str]:
    with file.open("rb") as opened:
        return file.name, file.stat().st_size, hashlib.sha256(opened.read(_MOST_BYTES)).hexdigest()
