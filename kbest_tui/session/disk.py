"""Writes to a session's files that survive a crash and a full disk, and never follow a link."""

import errno
import io
import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from kbest_tui.model.errors import KbestError
from kbest_tui.process.durable import sync, sync_path, write_all, write_new

_BUFFER = 1 << 18
_APPEND = os.O_RDWR | os.O_APPEND | os.O_CREAT | os.O_NOFOLLOW


class Appender:
    """The growing end of a file."""

    def __init__(self, path: Path, descriptor: int, *, is_new: bool) -> None:
        self._path = path
        self._descriptor = descriptor
        self._is_new = is_new
        self._buffer = io.BytesIO()
        self._is_synced = True

    def write(self, data: bytes) -> None:
        self._is_synced = False
        self._buffer.write(data)
        if self._buffer.tell() > _BUFFER:
            self._flush()

    def sync(self) -> None:
        """Puts what was written on disk. A later failure in the same block still takes it back."""
        if not self._is_synced:
            self._flush()
            sync(self._descriptor)
            if self._is_new:
                sync_path(self._path.parent)
            self._is_synced = True

    def _flush(self) -> None:
        write_all(self._descriptor, self._buffer.getvalue())
        self._buffer = io.BytesIO()


@contextmanager
def appending(path: Path, valid_size: int) -> Iterator[Appender]:
    """Appends after the first `valid_size` bytes: on disk when the block ends, or not at all.

    Hold the lock. Whatever lies after those bytes is moved to a `.torn` file.
    """
    with writing(path):
        if not path.parent.exists():
            path.parent.mkdir()
            sync_path(path.parent.parent)
        existed = path.exists()
        with _opened_to_append(path) as descriptor:
            _set_aside(descriptor, path, valid_size)
            try:
                appender = Appender(path, descriptor, is_new=not valid_size)
                if valid_size and os.pread(descriptor, 1, valid_size - 1) != b"\n":
                    appender.write(b"\n")
                yield appender
                appender.sync()
            except BaseException:
                os.ftruncate(descriptor, valid_size)
                if not existed:
                    path.unlink()
                raise


def replace_file(path: Path, data: bytes) -> None:
    """Gives a file new content, so that readers see the old or the new and never a part. Hold the lock."""
    draft = path.with_name(f".{path.name}.draft")
    with writing(path):
        try:
            draft.unlink(missing_ok=True)
            write_new(draft, data)
            draft.replace(path)
        finally:
            with suppress(OSError):
                draft.unlink()
        sync_path(path.parent)


def require_no_link(path: Path) -> None:
    """Refuses a symbolic link in a session, which someone else may have aimed at any of the user's files."""
    if path.is_symlink():
        raise KbestError(f"{path} is a link, and kbest writes through none. Put a copy in its place.")


def stamp(path: Path | str) -> str:
    """A text that changes whenever the file does. It is empty if there is no such file."""
    try:
        status = os.stat(path)  # noqa: PTH116
    except FileNotFoundError:
        return ""
    return f"{status.st_ino} {status.st_size} {status.st_mtime_ns} {status.st_ctime_ns}"


@contextmanager
def writing(path: Path) -> Iterator[None]:
    """Turns the system's errors into one that names the file."""
    try:
        yield
    except OSError as error:
        raise KbestError(f"{error.strerror}: cannot write {path}") from error


@contextmanager
def _opened_to_append(path: Path) -> Iterator[int]:
    try:
        descriptor = os.open(path, _APPEND, 0o666)
    except OSError as error:
        if error.errno == errno.ELOOP:
            require_no_link(path)
        raise
    try:
        yield descriptor
    finally:
        os.close(descriptor)


def _set_aside(descriptor: int, path: Path, valid_size: int) -> None:
    """Moves what a killed writer left unfinished into a file of its own."""
    if (length := os.fstat(descriptor).st_size - valid_size) <= 0:
        return
    if (torn := os.pread(descriptor, length, valid_size)).strip():
        with _opened_to_append(path.with_name(f"{path.name}.torn")) as aside:
            write_all(aside, torn + b"\n")
    os.ftruncate(descriptor, valid_size)
