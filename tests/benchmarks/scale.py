"""Time and peak memory of every other command and library call, as a session grows."""

import shutil
import sys

from tests.benchmarks import table, timing, work
from tests.support.cli import KBEST

_COMMANDS = (
    "add QUOTED -s DIR",
    "check DIR",
    "show DIR s1",
    "show DIR",
    "decide DIR s1 --pick A --why Clearest --reviewer ann",
    *(f"export DIR --as {form}" for form in ("outcomes", "winners", "dpo --by rule", "csv", "markdown")),
    "export DIR s1 --as content",
    "report DIR",
    "verify DIR",
    "share DIR NEW",
    "replay DIR --text",
)
_SCREENS = ("review", "resolve", "audit", "replay")
_CALLS = (
    "",
    ".outcome('s1')",
    ".__contains__('s1')",
    ".outcomes()",
    ".outcomes('picked')",
    ".check()",
    ".add({'id': 'more', 'candidates': ['One', 'Two']})",
)
_READ = """
import pathlib, sys
from kbest_tui.session.store import Session
for snapshot in Session(pathlib.Path(sys.argv[1])).snapshots(): snapshot.verdicts
"""


def measure(bench):
    """One run each, since the largest take minutes. A library call's time includes Python's start."""
    columns = [dict(_costs(bench, count)) for count in bench.sizes]
    table.head("", *(f"{count:,} sets" for count in bench.sizes), "each further set")
    for name in columns[0]:
        costs = [column[name] for column in columns]
        cells = (f"{table.figure(cost.seconds)}, {cost.mebibytes:.0f} MiB" for cost in costs)
        growth = (
            table.figure(
                max(costs[at].seconds - costs[at - 1].seconds, 0) / (count - bench.sizes[at - 1]), "µs"
            )
            for at, count in enumerate(bench.sizes[1:], 1)
        )
        table.row(name, *cells, ", then ".join(growth))


def _costs(bench, count):
    print(f"Measuring {count:,} sets", file=sys.stderr)
    session = bench.fresh()
    files = {"PLAIN": bench.file(work.prose, count), "QUOTED": bench.file(work.quoted, count), "DIR": session}

    def kbest(words):
        paths = files | {"NEW": bench.fresh()}
        cost = timing.run(*KBEST, *(paths.get(word, word) for word in words.split()))
        shutil.rmtree(paths["NEW"], ignore_errors=True)
        return cost

    def library(call, folder=session):
        code = f"import sys, kbest_tui; kbest_tui.open_session(sys.argv[1]){call}"
        return timing.run(sys.executable, "-c", code, folder, files["PLAIN"])

    yield "`add PLAIN -s NEW`", kbest("add PLAIN -s NEW")
    yield "`add QUOTED -s NEW`, with the source check and the rule", kbest("add QUOTED -s DIR")
    yield "only reading each set and its verdicts", timing.run(sys.executable, "-c", _READ, session)
    for words in _COMMANDS:
        yield f"`{words}`{', again' * words.startswith('add')}", kbest(words)
    for name in _SCREENS:
        yield f"`{name} DIR`, first screen", timing.launch(*KBEST, name, session, first="Candidate A")
    for call in _CALLS:
        yield f"`open_session(DIR){call}`", library(call)
    yield "`open_session(NEW).add(PLAIN)`", library(".add(sys.argv[2])", bench.fresh())
    shutil.rmtree(session / ".index")
    yield "`show DIR s1`, rebuilding the index", kbest("show DIR s1")
