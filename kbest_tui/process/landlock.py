"""The Linux system calls that restrict the calling thread and whatever it starts. They cannot be undone."""

import ctypes
import errno
import os
import stat
import struct
from collections.abc import Iterable

_CREATE_RULESET, _ADD_RULE, _RESTRICT_SELF = 444, 445, 446
_ASK_VERSION = _PATH_BENEATH = 1
_WRITE_FILE = 1 << 1
_MAKE_AND_REMOVE = 0b1_1111_1111 << 4
_MOVE = 1 << 13
_TRUNCATE = 1 << 14
_SCOPE_SIGNALS = 1 << 1
_MOVE_SINCE, _TRUNCATE_SINCE, _SCOPES_SINCE = 2, 3, 6

_PR_SET_SECCOMP, _PR_SET_NO_NEW_PRIVS, _SECCOMP_FILTER = 22, 38, 2
_IO_URING_SETUP = 425
# By machine: the kernel's name for the architecture, and the number of `socket`.
_ARCHITECTURES = {"x86_64": (0xC000003E, 41), "aarch64": (0xC00000B7, 198)}

_libc = ctypes.CDLL(None, use_errno=True)


def write_ruleset(writable: Iterable[str]) -> int:
    """Returns a ruleset for `restrict` that forbids writing outside these paths.

    Where the kernel can, it also forbids signals to outside processes.
    """
    version = _version()
    if version < _MOVE_SINCE:
        raise OSError(errno.ENOSYS, "this kernel has no Landlock, or one older than that of Linux 5.19")
    on_files = _WRITE_FILE | (_TRUNCATE if version >= _TRUNCATE_SINCE else 0)
    on_folders = on_files | _MAKE_AND_REMOVE | _MOVE
    ruleset = _ruleset(on_folders, _SCOPE_SIGNALS if version >= _SCOPES_SINCE else 0)
    try:
        for path in writable:
            try:
                place = os.open(path, os.O_PATH)
            except OSError:
                continue  # Nothing can be written to a path that cannot be reached.
            try:
                _allow(ruleset, place, on_folders if stat.S_ISDIR(os.fstat(place).st_mode) else on_files)
            finally:
                os.close(place)
    except BaseException:
        os.close(ruleset)
        raise
    return ruleset


def restrict(ruleset: int) -> None:
    """Puts the calling thread under a ruleset, and closes it."""
    try:
        _call("prctl", _PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0)
        _call("syscall", _RESTRICT_SELF, ruleset, 0)
    finally:
        os.close(ruleset)


def forbid_sockets() -> None:
    """Forbids opening a socket of any kind, through seccomp. Pipes and socket pairs still work."""
    machine = os.uname().machine
    if machine not in _ARCHITECTURES:
        raise OSError(errno.ENOSYS, f"kbest cannot cut off the network on {machine}")
    architecture, socket = _ARCHITECTURES[machine]
    load, jump_if_equal, jump_if_above, finish = 0x20, 0x15, 0x25, 0x06
    allow, refuse = 0x7FFF0000, 0x00050000 | errno.EACCES
    # Each step: the operation, how many steps to skip if true and if false, and the operand.
    steps = (
        (load, 0, 0, 4),
        (jump_if_equal, 0, 5, architecture),
        (load, 0, 0, 0),
        (jump_if_above, 3, 0, 0x3FFFFFFF),  # The calls of x32, which has its own `socket`.
        (jump_if_equal, 2, 0, socket),
        (jump_if_equal, 1, 0, _IO_URING_SETUP),
        (finish, 0, 0, allow),
        (finish, 0, 0, refuse),
    )
    code = ctypes.create_string_buffer(b"".join(struct.pack("HBBI", *step) for step in steps))
    _call("prctl", _PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0)
    _call("prctl", _PR_SET_SECCOMP, _SECCOMP_FILTER, struct.pack("HP", len(steps), ctypes.addressof(code)))


def _version() -> int:
    try:
        return _call("syscall", _CREATE_RULESET, 0, 0, _ASK_VERSION)
    except OSError:
        return 0


def _ruleset(rights: int, scopes: int) -> int:
    attributes = struct.pack("=QQQ", rights, 0, scopes)
    return _call("syscall", _CREATE_RULESET, attributes, len(attributes), 0)


def _allow(ruleset: int, place: int, rights: int) -> None:
    _call("syscall", _ADD_RULE, ruleset, _PATH_BENEATH, struct.pack("=Qi", rights, place), 0)


def _call(function: str, *arguments: int | bytes) -> int:
    words = [ctypes.c_long(given) if isinstance(given, int) else given for given in arguments]
    result: int = getattr(_libc, function)(*words)
    if result < 0:
        number = ctypes.get_errno()
        raise OSError(number, os.strerror(number))
    return result
