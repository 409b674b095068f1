"""`key.jsonl`, the answer key. It stays out of the index, and nothing that decides may import this."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from functools import cached_property
from pathlib import Path

from msgspec import Struct

from kbest_tui.model.errors import KbestError
from kbest_tui.session.disk import Appender, appending
from kbest_tui.session.folder import KEY
from kbest_tui.session.records import Damage, encode_line, read_lines


class _Labels(Struct):
    set: str
    correct: dict[str, bool]


def key_lines(folder: Path) -> Iterator[tuple[str, dict[str, bool]]]:
    """A set's id, and which of its candidates are right, by key. A later line corrects an earlier one."""
    if not (folder / KEY).exists():
        return
    with (folder / KEY).open("rb") as file:
        for number, (_, labels) in enumerate(read_lines(file, _Labels), 1):
            if isinstance(labels, Damage):
                raise KbestError(f"{folder / KEY}, line {number}: {labels.why}. Mend or delete that line.")
            if labels:
                yield labels.set, labels.correct


def read_key(folder: Path) -> dict[str, bool]:
    return {key: label for _, correct in key_lines(folder) for key, label in correct.items()}


class KeyWriter:
    """Touches the file only if there is a label to add or to correct."""

    def __init__(self, folder: Path, stack: ExitStack) -> None:
        self._folder = folder
        self._stack = stack
        self._corrections: defaultdict[str, dict[str, bool]] = defaultdict(dict)

    def write(self, set_id: str, keys: Sequence[str], correct: Sequence[bool | None], *, known: bool) -> None:
        labels = {key: label for key, label in zip(keys, correct, strict=False) if label is not None}
        if not known:
            self._append(set_id, labels)
            return
        for key, label in labels.items():
            if self._stored.get(key) != label:
                self._corrections[set_id][key] = label
            elif set_id in self._corrections:
                self._corrections[set_id].pop(key, None)

    def finish(self) -> None:
        """Corrections wait until now, since the input may go on to take them back."""
        for set_id, labels in self._corrections.items():
            self._append(set_id, labels)

    def _append(self, set_id: str, labels: dict[str, bool]) -> None:
        if labels:
            self._file.write(encode_line(_Labels(set_id, labels)))
            if "_stored" in vars(self):
                self._stored.update(labels)

    @cached_property
    def _stored(self) -> dict[str, bool]:
        if "_file" in vars(self):
            self._file.flush()
        return read_key(self._folder)

    @cached_property
    def _file(self) -> Appender:
        path = self._folder / KEY
        return self._stack.enter_context(appending(path, _valid_size(path)))


@contextmanager
def key_writer(folder: Path) -> Iterator[KeyWriter]:
    with ExitStack() as stack:
        yield (writer := KeyWriter(folder, stack))
        writer.finish()


def _valid_size(path: Path) -> int:
    if not path.exists() or not (size := path.stat().st_size):
        return 0
    with path.open("rb") as file:
        file.seek(size - 1)
        if file.read() == b"\n":
            return size
        file.seek(0)
        return sum(len(entry.raw) for entry in read_lines(file, _Labels))
