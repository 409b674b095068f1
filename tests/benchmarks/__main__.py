"""Measures kbest beside its peers and baselines, and prints Markdown."""

import argparse
import compileall
import os
import platform
import re
import signal
import sys
import tempfile
from contextlib import suppress
from importlib.metadata import version
from pathlib import Path

import kbest_tui
from tests.benchmarks import (
    adding,
    bulk,
    deciding,
    keys,
    launch,
    ranking,
    scale,
    screen,
    settling,
    size,
    table,
    values,
)
from tests.benchmarks.bench import Bench, cache
from tests.benchmarks.label_studio import LabelStudio
from tests.benchmarks.potato import Potato

_TABLE = {"launch": launch, "deciding": deciding, "adding": adding, "size": size}
_OTHERS = {
    "values": values,
    "screen": screen,
    "ranking": ranking,
    "settling": settling,
    "keys": keys,
    "scale": scale,
    "bulk": bulk,
}
_QUICK = {
    "sets": 20,
    "most_sets": 50,
    "sizes": (10,),
    "code_lines": (20, 60),
    "large": 2000,
    "rounds": 1,
    "decisions": 3,
    "pause": 0.01,
}


def main():
    options = _options()
    # So that the peers are stopped and the scratch files removed.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    signal.signal(signal.SIGHUP, signal.default_int_handler)
    # As pip does on installing. Under PYTHONDONTWRITEBYTECODE a checkout would be compiled at every launch.
    compileall.compile_dir(Path(kbest_tui.__file__).parent, quiet=1)
    cache().mkdir(parents=True, exist_ok=True)
    # Not in /tmp, which may be in memory, where saving costs nothing.
    with tempfile.TemporaryDirectory(dir=cache()) as scratch:
        given = {name: value for name in ("sets", "sizes", "rounds") if (value := getattr(options, name))}
        bench = Bench(Path(scratch), **(_QUICK if options.quick else {}) | given)
        chosen = [section for name, section in _TABLE.items() if name in options.sections]
        if chosen and not options.no_peers:
            bench.peers = {peer.name: peer(bench) for peer in (Potato, LabelStudio)}
        print(_setting(bench))
        if chosen:
            table.head("measure", "kbest", "against", "ratio", "target", "met")
        for section in chosen + [section for name, section in _OTHERS.items() if name in options.sections]:
            section.measure(bench)


def _options():
    names = [*_TABLE, *_OTHERS]
    parser = argparse.ArgumentParser("python -m tests.benchmarks", description=__doc__)
    sections = f"of {', '.join(names)} (default: {' '.join(_TABLE)})"
    parser.add_argument("sections", nargs="*", default=[*_TABLE], help=sections)
    parser.add_argument("--no-peers", action="store_true", help=f"peers are otherwise installed in {cache()}")
    parser.add_argument("--quick", action="store_true", help="tiny sizes, only to see that it runs")
    parser.add_argument("--sizes", nargs="+", type=int, metavar="SETS", help="for scale, in rising order")
    parser.add_argument("--sets", type=int, help="how many sets a session has")
    parser.add_argument("--rounds", type=int, help="how often to repeat each measure")
    options = parser.parse_args()
    if unknown := set(options.sections) - {*names}:
        parser.error(f"there is no section {min(unknown)}")
    return options


def _setting(bench):
    processor = platform.machine()
    with suppress(OSError, IndexError):
        processor = re.findall(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())[0]
    memory = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") / 2**30
    versions = [f"{name} {version(name)}" for name in ("kbest", "textual", "rich")]
    versions += [f"{name} {peer.version}" for name, peer in bench.peers.items()]
    return (
        f"{os.cpu_count()} cores of {processor}, {memory:.0f} GiB, {platform.system()} {platform.release()}, "
        f"load {os.getloadavg()[0]:.1f}.\nPython {sys.version.split()[0]}, {', '.join(versions)}.\n"
        f"Medians, at 200x50, with {bench.pause * 1000:.0f} ms between keys. A ratio is kbest's figure "
        "over the other. kbest's times include drawing; the peers' leave out the browser."
    )


if __name__ == "__main__":
    main()
