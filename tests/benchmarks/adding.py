"""`kbest add`, the whole process, beside an import into a running Label Studio, and beside a join."""

from contextlib import ExitStack
from functools import partial

from tests.benchmarks import table, timing, work
from tests.support.cli import KBEST


def rows(count):
    """The prose sets as a row for each output, one author after another."""
    for place in range(4):
        for one in work.prose(count):
            candidate = one["candidates"][place]
            yield {
                "id": one["id"],
                "prompt": one["brief"],
                "model": f"model-{place}",
                "output": candidate["text"],
            }


def rows_without_ids(count):
    return ({name: value for name, value in row.items() if name != "id"} for row in rows(count))


def measure(bench):
    def add(count):
        return timing.run(*KBEST, "add", bench.file(work.prose, count), "-s", bench.fresh()).seconds

    def join(make):
        return timing.run(*KBEST, "add", bench.file(make, bench.sets), "-s", bench.fresh()).seconds

    trials = {
        "kbest": partial(add, bench.sets),
        "ids": partial(join, rows),
        "briefs": partial(join, rows_without_ids),
    }
    with ExitStack() as stack:
        if studio := bench.peers.get("Label Studio"):
            trials["peer"] = partial(studio.import_sets, stack.enter_context(studio.serve(raw=True)))
        took = timing.medians(trials, bench.rounds)
    name = f"`kbest add`, {bench.sets:,} sets"
    table.against(name, took["kbest"], "Label Studio's import", took.get("peer"), most=0.5)
    for way in ("ids", "briefs"):
        joined = f"The same as {4 * bench.sets:,} rows, joined by their {way}"
        table.against(joined, took[way], "as sets", took["kbest"], most=2)
    linear = took["kbest"] * bench.most_sets / bench.sets
    table.against(
        f"`kbest add`, {bench.most_sets:,} sets", add(bench.most_sets), "in proportion", linear, most=1.1
    )
