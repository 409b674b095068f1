"""Clocks for a whole process and for a frame on a terminal."""

import re
import statistics
import subprocess
import sys
import time
from typing import NamedTuple

from tests.support.terminal import Terminal

PAUSE = 0.15
"""Seconds between a quick person's keys."""

_FRAME_END = re.compile(rb"\x1b\[\d+;\d+H(?=\x1b\[\d+;\d+H|\x1b\]|\Z)")
"""Textual moves the cursor behind the last changed row of every frame, and writes nothing there."""

# A child's peak memory starts at its parent's, so the parent has to be this small.
_METER = """
import os, sys, time
start = time.perf_counter()
quiet = [(os.POSIX_SPAWN_OPEN, 1, os.devnull, os.O_WRONLY, 0)]
_, status, usage = os.wait4(os.posix_spawn(sys.argv[1], sys.argv[1:], os.environ, file_actions=quiet), 0)
print(time.perf_counter() - start, usage.ru_maxrss / (1 << 20 if sys.platform == "darwin" else 1 << 10))
sys.exit(status != 0)
"""


class Cost(NamedTuple):
    seconds: float
    mebibytes: float


def run(*command):
    """From its start to its exit, with its peak memory."""
    meter = [sys.executable, "-ISc", _METER, *map(str, command)]
    done = subprocess.run(meter, stdin=subprocess.DEVNULL, capture_output=True, text=True)
    assert done.returncode == 0, f"{command} failed:\n{done.stderr[-3000:]}"
    return Cost(*map(float, done.stdout.split()))


class Screen(Terminal):
    """A program at 200x50. `launch` is the seconds to the end of its first frame that shows `first`, and
    `ready` the seconds until kbest has also answered a key."""

    def __init__(self, *command, first):
        # The shell holds the program back until the terminal's own start-up is over.
        gate = ["sh", "-c", 'echo ready; read _; exec "$@"', "sh"]
        super().__init__(command=[*gate, *map(str, command)], size=(200, 50))
        self.raw = bytearray()  # Grows in place, so a read costs the same however much came before.
        try:
            self.wait_for_bytes(b"ready")
            self.launch = self.ready = self.press("\n", first)
            if "kbest_tui" in command:
                self.ready += self.press("~", "does nothing here")
        except BaseException:
            self.__exit__()
            raise

    def press(self, keys, shows=""):
        """Seconds to the end of the next frame, or of the next that has this text."""
        since, start = len(self.raw), time.perf_counter()
        self.send(keys)
        self.wait_for_bytes(shows.encode(), since)
        shown_at = self.raw.find(shows.encode(), since)
        self.wait_until(lambda: _FRAME_END.search(self.raw, shown_at + 1))
        return time.perf_counter() - start

    def pause(self, seconds=PAUSE):
        end = time.perf_counter() + seconds
        while (left := end - time.perf_counter()) > 0 and self.read(left):
            pass


def launch(*command, first):
    with Screen(*command, first=first) as screen:
        return Cost(screen.launch, resident(screen.process))


def resident(process):
    """The MiB that it holds now, with the other processes of its group."""
    listed = subprocess.check_output(["ps", "-A", "-o", "pgid=", "-o", "rss="], text=True)
    return (
        sum(int(size) for group, size in map(str.split, listed.splitlines()) if int(group) == process.pid)
        / 1024
    )


def timed(call):
    start = time.perf_counter()
    call()
    return time.perf_counter() - start


def interleaved(trials, rounds):
    """Each trial's results. They take turns, so that a busy moment falls on all alike."""
    results = {name: [] for name in trials}
    for _ in range(rounds):
        for name, trial in trials.items():
            results[name].append(trial())
    return results


def medians(trials, rounds):
    return {name: statistics.median(results) for name, results in interleaved(trials, rounds).items()}


def p95(values):
    return statistics.quantiles(values, n=20, method="inclusive")[-1]
