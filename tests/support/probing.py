"""Reads probed outputs, and plays a reviewer who knows the right program."""

from pathlib import Path

import pytest

from kbest_tui.process.confinement import why_unavailable
from kbest_tui.session.store import Session

confined = pytest.mark.skipif(bool(why_unavailable(network=False)), reason="commands cannot be confined here")

MEDIAN = {
    "id": "median",
    "brief": 'def median(numbers: list[int]) -> float:\n    """The median of the numbers."""\n',
    "candidates": [
        "    return float(sorted(numbers)[len(numbers) // 2])\n",
        "    import statistics\n    return float(statistics.median(numbers))\n\nprint(median([]))\ndef more(",
        "    return sum(numbers) / len(numbers)\n",
        "    return (",
    ],
}


def table(set_id, folder="s"):
    with Session(Path(folder)) as session:
        [found] = session.snapshot(set_id).tables
    return found


def outputs(set_id, text):
    """Each candidate's output on that input, in input order."""
    [row] = [row for row in table(set_id).rows if row.input == text]
    return [row.outputs[index] for index in row.given]


def answer_as(item, program):
    """Answers every question as the program would, and gives their number."""
    names, asked = {}, 0
    exec(program, names)
    while question := item.question:
        asked += 1
        right = repr(eval(question.input, names))
        item.answer(question.options.index(right) if right in question.options else "none")
    return asked
