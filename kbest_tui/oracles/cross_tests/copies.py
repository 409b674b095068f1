"""Writes the test files of a cross-test run, in which each test to run has a mark in its name."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from pathlib import PurePosixPath

from kbest_tui.oracles.cross_tests.suites import Suite
from kbest_tui.text.declared_tests import insertions, marked, with_insertions, with_optional_imports


def marked_copies(suites: Sequence[Suite], done: Collection[int], *, side_by_side: bool) -> dict[str, bytes]:
    """The files by path: beside their originals or, for a single suite, in their place.

    Patches that only put tests into one file share a copy of it, as each file takes time to load.
    """
    texts: dict[str, str] = {}
    shared: defaultdict[tuple[str, str], list[tuple[int, str]]] = defaultdict(list)
    for number, suite in enumerate(suites, 1):
        for path, text in suite.files.items():
            tests = [test for test in suite.tests if test.path == path]
            if not (marks := {test.declared: test.mark for test in tests if test.number not in done}):
                continue
            copy, original = marked(text, marks), suite.originals[path]
            if not side_by_side:
                texts[path] = copy
            elif blocks := insertions(original, copy, (test.declared for test in tests)):
                shared[path, original] += blocks
            else:
                texts[_beside(path, number)] = copy
    for number, ((path, original), blocks) in enumerate(shared.items(), len(suites) + 1):
        texts[_beside(path, number)] = with_insertions(original, blocks)
    return {path: _encoded(path, text) for path, text in texts.items()}


def _encoded(path: str, text: str) -> bytes:
    return (with_optional_imports(text) if path.endswith(".py") else text).encode(errors="surrogateescape")


def _beside(path: str, number: int) -> str:
    """A name for a copy of a test file that the same patterns match, such as `test_*.py` and `*.test.js`."""
    file = PurePosixPath(path)
    stem, dot, suffixes = file.name.partition(".")
    if not stem.startswith("test"):
        return str(file.with_name(f"copy{number}_{file.name}"))
    joint = "_" if file.suffix == ".py" or stem != "test" else "-"
    return str(file.with_name(f"{stem}{joint}copy{number}{dot}{suffixes}"))
