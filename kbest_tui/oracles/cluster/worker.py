"""The functions that the user's process has Dask call on a worker."""

import pickle
import threading
import time
from collections.abc import Sequence
from contextlib import ExitStack, closing
from typing import Any, NamedTuple

from distributed import get_worker
from msgspec.structs import replace

from kbest_tui.model.errors import KbestError
from kbest_tui.oracles.cluster.mirror import Mirror
from kbest_tui.oracles.cluster.version import exact_version
from kbest_tui.oracles.executor import Executor
from kbest_tui.oracles.job import Job
from kbest_tui.oracles.machine_faults import shortage_behind
from kbest_tui.process.cleanup import temporary_folder
from kbest_tui.process.confinement import why_unavailable

BATCH_SECONDS = 0.25
"""A batch starts no job after this long. The rest are handed back, for whichever worker is free."""
_IDLE_SECONDS = 600
"""A run that sends nothing for this long is taken to have been killed."""
_WATCH_SECONDS = 0.2


class Reply(NamedTuple):
    """What came of a batch."""

    worker: str
    results: Sequence[object] = ()
    """Of its first jobs, in order."""
    seconds: float = 0.0
    lacking: Sequence[str] = ()
    """The parcels that the next job needs, and that the worker has not had."""
    refusal: str = ""
    """Why the whole run must stop, if it must."""


class _Run:
    """What a worker holds for one `kbest check`. It clears itself away once that is over."""

    def __init__(self, name: str) -> None:
        self.cancel = threading.Event()
        self._stack = ExitStack()
        self.mirror = Mirror(self._stack.enter_context(temporary_folder()))
        self.executor = self._stack.enter_context(closing(Executor(self.cancel)))
        self.tasks: dict[str, Any] = {}
        """Dask's state of each task of this run that is under way, by key."""
        self.used_at = time.monotonic()
        threading.Thread(target=self._watch, args=(name,), daemon=True).start()

    def _watch(self, name: str) -> None:
        # Dask cannot stop a running task. It only marks it, whether the client cancelled it or died.
        while not self.cancel.wait(_WATCH_SECONDS):
            states = [task.state for task in list(self.tasks.values())]
            if "cancelled" in states or (not states and time.monotonic() - self.used_at > _IDLE_SECONDS):
                break
        with _lock:
            self.cancel.set()
            del _runs[name]
        while self.tasks:
            time.sleep(0.01)
        self._stack.close()


_runs: dict[str, _Run] = {}
_lock = threading.Lock()


def describe() -> tuple[str, str]:
    """Returns this worker's version of kbest, and why it cannot confine checks, if it cannot."""
    return exact_version(), why_unavailable()


def receive(run: str, parcel: str, offset: int, chunk: bytes, last: bool) -> None:
    """Takes the next part of a parcel."""
    with _lock:
        _run_named(run).mirror.receive(parcel, offset, chunk, last=last)


def end(run: str) -> None:
    """Stops a run's checks and removes its files."""
    if found := _runs.get(run):
        found.cancel.set()


def run_batch(name: str, version: str, batch: bytes) -> Reply:
    """Runs pickled jobs, each listed with its parcels, until one cannot start or the time is up."""
    worker = get_worker()
    if version != exact_version():
        return Reply(worker.address, refusal=other_version(worker.address, exact_version(), version))
    key = str(worker.get_current_task())
    with _lock:
        run = _run_named(name)
        run.tasks[key] = worker.state.tasks[key]
    results: list[object] = []
    began = time.monotonic()
    try:
        for job, parcels in pickle.loads(batch):
            if lacking := [parcel for parcel in parcels if not run.mirror.has(parcel)]:
                return Reply(worker.address, results, time.monotonic() - began, lacking)
            result = _run_job(run, job, parcels)
            if run.cancel.is_set():
                break
            results.append(result)
            if time.monotonic() - began > BATCH_SECONDS:
                break
    except KbestError as error:
        return Reply(worker.address, results, refusal="" if run.cancel.is_set() else str(error))
    finally:
        run.used_at = time.monotonic()
        del run.tasks[key]
    return Reply(worker.address, results, time.monotonic() - began)


def other_version(worker: str, theirs: str, ours: str) -> str:
    return f"the worker at {worker} has {theirs}, and this is kbest {ours}. Install the same kbest on both."


def _run_named(name: str) -> _Run:
    if name not in _runs:
        _runs[name] = _Run(name)
    _runs[name].used_at = time.monotonic()
    return _runs[name]


def _run_job(run: _Run, job: Job[Any], parcels: Sequence[str]) -> object:
    try:
        for parcel in parcels:
            run.mirror.unpack(parcel)
    except OSError as error:
        run.cancel.set()  # The mirror may hold half a file.
        raise OSError(shortage_behind(error) or f"cannot unpack the check's files: {error}") from error
    return run.executor.run(replace(job, check=run.mirror.pointed_here(job.check)))
