"""The Python probe's own process. It reads a request on stdin and writes rows to stdout, in JSON."""

import gc
import json
import sys
import warnings
from collections.abc import Sequence
from importlib import import_module

from kbest_tui.model.encoding import to_json
from kbest_tui.model.questions import InputOrigin, OutputRow
from kbest_tui.probes.calls import family_of
from kbest_tui.probes.forks import ProgramRunner, run_all
from kbest_tui.probes.programs import main_function, read_brief, read_candidate, runnable
from kbest_tui.probes.search import InputSearch
from kbest_tui.probes.table import output_row
from kbest_tui.probes.values import texts_in

_COMMON_MODULES = ("bisect", "collections", "functools", "heapq", "itertools", "math", "string", "typing")
"""Imported once here, rather than in each fork."""


def probe(
    brief: str, candidates: Sequence[str], inputs: Sequence[str], timeout: float, find_inputs: bool
) -> list[OutputRow]:
    """A row for each input that was given or found, with a column for each candidate."""
    brief_code = read_brief(brief)
    read = {text: read_candidate(text, brief_code) for text in dict.fromkeys(candidates)}
    programs = [program for program in read.values() if program]
    function = main_function(brief, brief_code, programs)
    sources = {text: runnable(program, function, brief) if program else "" for text, program in read.items()}
    texts = texts_in(programs)
    del read, programs
    runners = {source: ProgramRunner(source) for source in sources.values()}
    gc.freeze()  # A collection in a fork would otherwise copy every page.

    origins: dict[str, InputOrigin]
    if find_inputs and function:
        search = InputSearch(function, list(runners.values()), texts, timeout)
        origins = search.run(inputs, brief, list(sources))
    else:
        origins = dict.fromkeys(run_all(list(runners.values()), dict.fromkeys(inputs, timeout)), "given")
    columns = [runners[sources[text]].outputs for text in candidates]
    return [
        output_row(text, [column[text] for column in columns], origin, family_of(text))
        for text, origin in origins.items()
    ]


if __name__ == "__main__":
    for name in _COMMON_MODULES:
        import_module(name)
    warnings.simplefilter("ignore")
    sys.set_int_max_str_digits(0)
    sys.stdout.buffer.write(to_json(probe(**json.load(sys.stdin))).encode())
