"""Questions on fields, against 0.1.0: what a reviewer must press and read to decide a set, at 120x36.

python -m tests.benchmarks.field_questions

Only sets that reach a reviewer and hold a right candidate count. A row is a line of text in the brief, the
source, a pane or an option, counted once if it came on screen. In 0.1.0 the reviewer turns to every pane,
steps through the source to each disputed quote, picks, and takes a stock rationale with Tab.
"""

import contextlib
import csv
import re
import runpy
import statistics
import subprocess
import sys
import tempfile

from kbest_tui.text.fields import leaves
from tests.benchmarks import released, table
from tests.support.cli import write_sets
from tests.support.screen import Screen, close_screens
from tests.support.shared import shared
from tests.support.terminal import Terminal

INVOICES = 150
VARIANT = "plain"
_CELLS = re.compile(r"[│┃▐]|\s{3,}(?=\d {3}\S)")
_NUMBERS = ("intervention.events", "intervention.group_size", "comparator.events", "comparator.group_size")


def rct():
    """A function that makes the session with a given Python, and one that tells a right record."""
    sets, gold = {}, {}
    for file in sorted(shared("data/rct-extraction").glob("*.csv")):
        with file.open(encoding="utf-8", newline="") as lines:
            for row in csv.DictReader(lines):
                brief = f"{row['outcome']}: {row['intervention']} against {row['comparator']}"
                one = sets.setdefault(row["id"], {"id": row["id"], "brief": brief, "candidates": []})
                one["candidates"].append(row["output"])
                gold[row["id"]] = [row[path.replace(".", "_")].replace(",", "") for path in _NUMBERS]

    def make(python, folder):
        _run(*python, "-m", "kbest_tui", "add", write_sets(sets.values()), "--fields", "-s", folder)

    def is_right(set_id, fields):
        values = dict(leaves(fields or {}))
        given = [str(values.get(path, "?")) for path in _NUMBERS]
        return [text if text.isdecimal() or text == "?" else "" for text in given] == gold[set_id]

    return make, is_right


def invoices():
    file = shared("cases/values/invoices.py")
    pipeline = runpy.run_path(str(file))

    def make(python, folder):
        _run(*python, file, VARIANT, folder, INVOICES)

    def is_right(set_id, fields):
        gold = pipeline["Invoice"](**pipeline["make"](int(set_id.removeprefix("inv-")), [VARIANT])[1])
        return fields == gold.model_dump(mode="json")

    return make, is_right


def rows_in(screen_text):
    """The texts on a screen, less its header, footer, frames and folds, for each pane or option apart."""
    for line in screen_text.split("\n")[1:-2]:
        if not re.search("[─━]", line):
            for place, cell in enumerate(_CELLS.split(line)):
                if re.search(r"\w", cell) and "┄" not in cell and not cell.strip().isdecimal():
                    yield place, " ".join(cell.removeprefix(" Source").split())


def with_questions(is_right):
    """By set: questions, keys, rows to the last answer, rows with the last pane, and disputed quotes."""
    screen, measured = Screen(folder="new"), {}
    while item := screen.controller.item:
        view, questions = item.view, screen.controller.open_set.questionnaire
        right = {pane.label for pane in view.panes if is_right(view.id, pane.content.fields)}
        if not right & set(questions.state.standing):
            screen.keys("fs" if screen.first.body.question else "s")
            continue
        keys = "" if screen.first.body.question or not questions.state.question else "f"
        screen.keys(keys)
        rows, quotes = set(), set()
        while question := questions.state.question:
            rows.update(rows_in(screen.text))
            quotes.update(quote for option in question.options for quote in option.quotes)
            keys += (digit := str(1 + _keeping(questions, right)))
            screen.keys(digit)
        asked, with_pane = len(questions.state.answers), rows | set(rows_in(screen.text))
        screen.keys("1<enter>" if asked else "1<tab><enter>")
        measured[view.id] = asked, len(keys) + 2, len(rows), len(with_pane), quotes
    close_screens()
    return measured


def _keeping(questions, right):
    """The index of the option that a right candidate gives."""
    for index in range(len(questions.state.question.options)):
        questions.answer(index)
        kept = right & set(questions.state.standing)
        questions.take_back()
        if kept:
            return index
    raise AssertionError("every option strikes out the right candidates")


def in_release(set_id, quotes):
    """The keys and the rows for one set in 0.1.0."""
    with Terminal(command=[*released.kbest(), "review", "old", "--set", set_id]) as terminal:
        text, keys = terminal.wait_for("q quit"), 3
        rows, seen = set(rows_in(text)), _source_of(text)
        while any(quote not in seen for quote in quotes):
            keys += 1
            terminal.send("]")
            text = terminal.wait_for(f"Quoted passage {keys - 2} of")
            rows.update(rows_in(text))
            seen += _source_of(text)
        while "unseen:" in text:
            keys += 1
            terminal.send("l")
            terminal.wait_until(lambda before=text: _unseen(terminal.text) != _unseen(before))
            while terminal.read(0.05) and terminal.text != text:
                text = terminal.text
            rows.update(rows_in(text))
    return keys, len(rows)


def _unseen(text):
    return re.findall(r"unseen:.*", text)


def _source_of(text):
    return " ".join(text.partition("╭")[0].split())


def _run(*command):
    subprocess.run(list(map(str, command)), check=True, capture_output=True)


def main():
    table.head("data", "sets", "questions", "keys", "0.1.0", "rows", "with the last pane", "0.1.0", "ratio")
    for data in (rct, invoices):
        with tempfile.TemporaryDirectory() as scratch, contextlib.chdir(scratch):
            make, is_right = data()
            make([sys.executable], "new")
            make(released.python(), "old")
            ours = with_questions(is_right)
            theirs = [in_release(set_id, measures[-1]) for set_id, measures in ours.items()]
        asked, keys, rows, with_pane = (statistics.mean(m[at] for m in ours.values()) for at in range(4))
        old_keys, old_rows = map(statistics.mean, zip(*theirs, strict=True))
        figures = (f"{figure:.1f}" for figure in (asked, keys, old_keys, rows, with_pane, old_rows))
        table.row(data.__name__, str(len(ours)), *figures, f"{with_pane / old_rows:.2f}")


if __name__ == "__main__":
    main()
