"""Full disks, and faults injected into the calls that write."""

import os
import shutil
import subprocess
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from unittest import mock

import pytest

_WRITING = ("write", "fsync", "replace", "rename", "link")
_WRITING_GIT = {"checkout-index", "reset", "commit"}


class Fault(ExitStack):
    """Inside it, `act(*arguments)` runs in place of each write, rename, sync or writing git command for
    which `chooses(name, args)` is true."""

    def __init__(self, chooses, act, *arguments):
        super().__init__()
        self._chooses = chooses
        self._act = lambda: act(*arguments)
        self._process = os.getpid()

    def __enter__(self):
        for name in _WRITING:
            self.enter_context(mock.patch.object(os, name, self._guarded(name, getattr(os, name))))
        self.enter_context(mock.patch.object(subprocess, "Popen", self._guarded("git", subprocess.Popen)))
        return self

    def _guarded(self, name, real):
        def call(*args, **options):
            writes = name != "git" or _WRITING_GIT.intersection(args[0])
            if writes and os.getpid() == self._process and self._chooses(name, args):
                self._act()
            return real(*args, **options)

        return call


@contextmanager
def small_disk(place, kilobytes):
    Path(place).mkdir(exist_ok=True)
    mount = ["mount", "-t", "tmpfs", "-o", f"size={kilobytes}k", "tmpfs", place]
    if not shutil.which("mount") or subprocess.run(mount, capture_output=True).returncode:
        pytest.skip("cannot mount a tmpfs")
    try:
        yield
    finally:
        subprocess.run(["umount", "-l", place], check=True)


def fill(place):
    with suppress(OSError), Path(place, ".filler").open("ab", buffering=0) as file:
        while True:
            file.write(bytes(4096))
