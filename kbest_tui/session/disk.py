"""Writing that survives a crash, a full disk and other writers."""

import fcntl
import os
import threading
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from kbest_tui.model.errors import KbestError

_BUFFER = 1 << 18


class Lock:
    """Exclusive across processes and threads, and re-entrant.

    It is held on the folder itself, so it needs no file and works where nothing can be written.
    """

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._threads = threading.RLock()
        self._held = False

    @contextmanager
    def __call__(self, *, wait: bool = True) -> Iterator[None]:
        """Raises BlockingIOError if another process has it and `wait` is off."""
        with self._threads:
            if self._held:
                yield
                return
            while True:
                with _opened(self._folder) as descriptor:
                    fcntl.flock(descriptor, fcntl.LOCK_EX | (0 if wait else fcntl.LOCK_NB))
                    try:
                        # The folder may have been replaced during the wait.
                        if os.path.samestat(os.fstat(descriptor), self._folder.stat()):
                            self._held = True
                            yield
                            return
                    finally:
                        self._held = False
                        # Closing is not enough: a forked child may share the descriptor.
                        fcntl.flock(descriptor, fcntl.LOCK_UN)


class Appender:
    """The growing end of a file. `size` and `checksum` cover the whole file so far."""

    def __init__(self, file: BinaryIO, size: int, checksum: int) -> None:
        self._file = file
        self.size = size
        self.checksum = checksum

    def write(self, data: bytes) -> None:
        self._file.write(data)
        self.size += len(data)
        self.checksum = zlib.crc32(data, self.checksum)

    def flush(self) -> None:
        self._file.flush()


@contextmanager
def appending(path: Path, valid_size: int, checksum: int = 0) -> Iterator[Appender]:
    """Appends after the first `sound` bytes: on disk when the block ends, or not at all. Hold the lock."""
    with writing(path):
        if not path.parent.exists():
            path.parent.mkdir()
            _sync(path.parent.parent)
        with path.open("a+b", buffering=0) as raw:
            _set_aside(raw, path, valid_size)
            try:
                with os.fdopen(raw.fileno(), "ab", _BUFFER, closefd=False) as file:
                    appender = Appender(file, valid_size, checksum)
                    if valid_size and os.pread(raw.fileno(), 1, valid_size - 1) != b"\n":
                        appender.write(b"\n")
                    yield appender
                os.fsync(raw.fileno())
                if not valid_size:
                    _sync(path.parent)
            except BaseException:
                raw.truncate(valid_size)
                raise


def replace_file(path: Path, text: str) -> None:
    """Readers see the old text or the new, never a part. Hold the lock."""
    draft = path.with_name(f".{path.name}.draft")
    with writing(path):
        try:
            draft.write_text(text, encoding="utf-8")
            _sync(draft)
            draft.replace(path)
        finally:
            draft.unlink(missing_ok=True)
        _sync(path.parent)


def _set_aside(file: BinaryIO, path: Path, valid_size: int) -> None:
    """Moves what a killed writer left unfinished into a file of its own."""
    file.seek(valid_size)
    if not (torn := file.read()):
        return
    if torn.strip():
        with path.with_name(f"{path.name}.torn").open("ab") as aside:
            aside.write(torn + b"\n")
    file.truncate(valid_size)


def stamp(path: Path) -> str:
    """Something that changes whenever the file does; empty if there is none."""
    try:
        status = path.stat()
    except FileNotFoundError:
        return ""
    return f"{status.st_ino} {status.st_size} {status.st_mtime_ns} {status.st_ctime_ns}"


@contextmanager
def writing(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise KbestError(f"{error.strerror}: cannot write {path}") from error


@contextmanager
def _opened(path: Path) -> Iterator[int]:
    descriptor = os.open(path, os.O_RDONLY)
    try:
        yield descriptor
    finally:
        os.close(descriptor)


def _sync(path: Path) -> None:
    with _opened(path) as descriptor:
        os.fsync(descriptor)
