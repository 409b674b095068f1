"""Tells lines that add a test from lines that could disable one, by their look and indentation."""

import re
from collections.abc import Iterator

_HOOK = re.compile(r"autouse|\b(?:set_?[uU]p(?:Class|Module|_\w+)?|load_tests|run|init|pytest_\w+)\(|@Before")
_DEFINITION = re.compile(
    r"(?:(?:async|pub|public|private|protected|static|final|export)\s+)*"
    r"(?:(?:def|class|func|fn|fun|function|void|Task)\s+(\w+)"
    r"|(?:it|test|describe|context|t\.Run|TEST|TEST_[FP])(?:[(.]| ['\"]))"
)
_DECORATOR = re.compile(r"@|#\[|\[[A-Z]")
_ASSERTION = re.compile(r"(?:\w+\.)*(?:assert|expect\(|Assert|raises\()")
_HARMLESS = re.compile(
    r"#(?!\[|if)|//(?!go:| \+build)|(?:import|from|use|using|require)\b|(?:const|let|var) .*\brequire\("
    r"|(?:[)\]}]+[;,]?|end)$|(?!return\b).*,$"
)
_ESCAPE = re.compile(r"(?i)^\s*(?:return|yield|except|finally)\b|skip|xfail|exit|__test__")


def may_disable_test(lines: list[str]) -> bool:
    """Whether added lines could switch off a test. `lines` are a hunk's, without the blank ones."""
    known = {found[1] for line in lines if line[0] == " " and (found := _DEFINITION.match(line.strip()))}
    has_context = any(line[0] == " " for line in lines)
    for run, after in _insertions(lines):
        rest = _past_extension(run, after) if has_context else run
        if not _only_new_tests(rest, after, known):
            return True
    return False


def _insertions(lines: list[str]) -> Iterator[tuple[list[str], str]]:
    """Each run of added lines, with the old line that follows it."""
    run: list[str] = []
    for line in (*lines, " "):
        text = line[1:].rstrip()
        if line[0] == "+":
            run.append(text)
        elif run and run[0] == text and not _opens(text):
            # When a new test ends as the one above does, a diff may show it as starting within that one.
            run = [*run[1:], text]
        elif run:
            yield run, text
            run = []


def _past_extension(run: list[str], after: str) -> list[str]:
    """The run without its first lines, if those only add assertions to the end of an old test."""
    end = next((at for at, line in enumerate(run) if _opens(line) or not _indent(line)), len(run))
    extension, following = run[:end], [*run, after][end]
    at_end = not following or (_opens(following) and all(_indent(x) > _indent(following) for x in extension))
    checks = any(_ASSERTION.match(line.lstrip()) for line in extension)
    return run[end:] if at_end and checks and not any(map(_ESCAPE.search, extension)) else run


def _only_new_tests(run: list[str], after: str, known: set[str]) -> bool:
    """Whether the lines are only whole new definitions, imports, assertions and table rows."""
    depth, decorating = None, False
    for line in run:
        text = line.lstrip()
        if depth is not None and (_indent(line) > depth or text[0] in ")]{"):
            continue
        if _opens(line):
            defined = _DEFINITION.match(text)
            if _HOOK.search(text) or (defined and defined[1] and defined[1] in known):
                return False
            depth, decorating = _indent(line), not defined
        elif _ASSERTION.match(text):
            depth = _indent(line)
        elif not _HARMLESS.match(text):
            return False
    # A decorator left over lands on an old test, and a definition left open swallows an old test's body.
    return not decorating and (depth is None or _indent(after) <= depth)


def _opens(line: str) -> bool:
    return bool(_DEFINITION.match(line.lstrip()) or _DECORATOR.match(line.lstrip()))


def _indent(line: str) -> int:
    return len(line) - len(line.lstrip())
