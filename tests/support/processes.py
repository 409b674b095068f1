"""Runs `kbest` as a job of its own, to send it signals."""

import signal
import subprocess
import time
from contextlib import contextmanager

from tests.support.cli import KBEST

ENDINGS = [signal.SIGINT, signal.SIGTERM, signal.SIGHUP]


@contextmanager
def running(*args):
    def default_signals():
        for number in ENDINGS:
            signal.signal(number, signal.SIG_DFL)

    command = [*KBEST, *map(str, args)]
    with subprocess.Popen(
        command, stderr=subprocess.PIPE, text=True, preexec_fn=default_signals, process_group=0
    ) as process:
        try:
            yield process
        finally:
            process.kill()


def wait_until(condition, process):
    while not condition():
        assert process.poll() is None
        time.sleep(0.001)
