"""Work that is spread over forked processes."""

import os
import signal
import threading

import pytest

from kbest_tui.model.errors import KbestError
from kbest_tui.process import forks
from kbest_tui.process.forks import forked_map


@pytest.fixture(autouse=True)
def three_cores(monkeypatch):
    monkeypatch.setattr(forks, "cores", lambda: 3)
    monkeypatch.setattr(threading, "active_count", lambda: 1)  # A test runner may have threads of its own.


def is_gone(pid):
    try:
        os.kill(pid, 0)
    except ProcessLookupError:
        return True
    return False


def test_large_results_come_in_order_from_other_processes():
    results = list(forked_map(lambda n: (os.getpid(), str(n) * 100_000), range(10)))
    assert [text for _, text in results] == [str(n) * 100_000 for n in range(10)]
    workers = {pid for pid, _ in results}
    assert len(workers - {os.getpid()}) == 3
    assert all(map(is_gone, workers))


def test_little_work_and_work_beside_threads_stays_here(monkeypatch):
    assert set(forked_map(lambda _: os.getpid(), range(3))) == {os.getpid()}
    monkeypatch.setattr(threading, "active_count", lambda: 2)
    assert set(forked_map(lambda _: os.getpid(), range(30))) == {os.getpid()}


def test_an_error_comes_in_its_place_and_ends_the_workers():
    def work(n):
        if n == 4:
            raise KbestError("the fifth")
        return os.getpid()

    results = forked_map(work, range(1000))
    workers = [next(results) for _ in range(4)]
    with pytest.raises(KbestError, match="the fifth"):
        next(results)
    assert all(map(is_gone, workers))


def test_a_killed_worker_is_an_error_and_no_short_result():
    here = os.getpid()
    with pytest.raises(KbestError, match="was killed"):
        list(forked_map(lambda n: n == 7 and os.getpid() != here and signal.raise_signal(9), range(9)))
