"""A real Dask scheduler and workers, on loopback."""

import json
import os
import shlex
import subprocess
import sys
from contextlib import ExitStack
from pathlib import Path

from tests.support.oracles import eventually

_LOOPBACK = ("--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0")
_PRIVATE_MOUNTS = ("unshare", "--map-root-user", "--mount")


def can_hide_folders():
    return not subprocess.run(
        f"{shlex.join(_PRIVATE_MOUNTS)} true", shell=True, capture_output=True
    ).returncode


class LoopbackCluster(ExitStack):
    """Keeps its files in `folder`. Where the system allows, workers see `hidden` as an empty folder."""

    def __init__(self, folder, hidden=None):
        super().__init__()
        self.folder, self.workers = Path(folder), []
        self._hidden = hidden if hidden and can_hide_folders() else None
        (self.folder / "tmp").mkdir(parents=True)
        file = self.folder / "scheduler.json"
        self.scheduler = self._start("scheduler", ["--port", "0", "--scheduler-file", file])
        eventually(lambda: file.exists() and file.read_text().endswith("}"))
        self.address = json.loads(file.read_text())["address"]

    def add_workers(self, count=1, threads=1, env=None):
        """Starts workers, and returns their processes once they have joined."""
        flags = [self.address, "--no-nanny", "--nthreads", threads, "--memory-limit", "0"]
        started = [self._start("worker", flags, env, self._hidden) for _ in range(count)]
        eventually(lambda: all("Registered to" in worker.log.read_text() for worker in started))
        self.workers += started
        return started

    def _start(self, role, flags, env=None, hidden=None):
        command = [sys.executable, "-m", f"distributed.cli.dask_{role}", *map(str, flags), *_LOOPBACK]
        if hidden:
            command = [
                *_PRIVATE_MOUNTS,
                "sh",
                "-c",
                'mount -t tmpfs none "$0" && exec "$@"',
                hidden,
                *command,
            ]
        log = self.folder / f"{len(list(self.folder.iterdir()))}.log"
        variables = {**os.environ, "TMPDIR": str(self.folder / "tmp"), "ON_A_WORKER": "1", **(env or {})}
        with log.open("w") as output:
            process = subprocess.Popen(command, cwd=self.folder, env=variables, stdout=output, stderr=output)
        process.log = log
        self.callback(process.wait)
        self.callback(process.kill)
        return process
