"""Finds the tests in a file's text, and marks some of them so that a test report tells them apart."""

import ast
import re
import textwrap
from collections.abc import Iterable, Iterator, Mapping
from itertools import zip_longest
from typing import NamedTuple

_TITLED = re.compile(
    r"""(?mx) ^(?P<indent>[ \t]*) (?:await\ +)?
        (?:(?:t|tap|ctx|context|Deno|QUnit)\.)? (?:it|test|specify) (?:\.(?!skip|todo)\w+)*
        (?: \.each (?: \( (?s:.*?) \) | `[^`]*` ) )? (?: \( \s* | \ + )
        (?P<quote>['"`]) (?P<name> (?: \\. | (?!(?P=quote)) . )* ) (?P=quote)"""
)
"""A test that a call declares, as in JavaScript and Ruby."""
_NAMED = re.compile(
    r"""(?mx) ^(?P<indent>[ \t]*)
        (?: (?:func|(?:public\ +)?function) \ + (?=[Tt]est(?!Main\b))
          | (?:\#\[(?:\w+::)?test\b|@Test\b) [^{]*? \b(?:fn|fun|void)\ + )
        (?P<name>\w+)"""
)
"""A test that is a function, as in Go, PHP, Rust and Java."""
_NEXT_LINE = re.compile(r"\n(.*)")
_CLOSES = re.compile(r"[)}\]]|end\b")


class DeclaredTest(NamedTuple):
    """One test in a file."""

    name: str
    code: str
    line: int
    """The index of its first line."""
    mark_at: int
    """The offset in the file at which a mark becomes the end of the name that a report gives it."""


def declared_tests(path: str, text: str) -> list[DeclaredTest]:
    """The tests of a file, in order. None are found in a file that cannot be read."""
    if path.endswith(".py"):
        module = _parsed(text)
        return list(_python_cases(module.body, text.split("\n"), "")) if module else []
    found = sorted([*_TITLED.finditer(text), *_NAMED.finditer(text)], key=re.Match.start)
    tests = []
    for match, following in zip_longest(found, found[1:]):
        block = _block(text, match)
        # A test that holds others is only their group, and reports do not list it.
        if not following or following.start() >= match.start() + len(block):
            tests.append(
                DeclaredTest(
                    match["name"],
                    textwrap.dedent(block),
                    text.count("\n", 0, match.start()),
                    match.end("name"),
                )
            )
    return tests


def marked(text: str, marks: Mapping[DeclaredTest, str]) -> str:
    """The file with each mark added to the name of its test."""
    for case in sorted(marks, key=lambda case: -case.mark_at):
        text = text[: case.mark_at] + marks[case] + text[case.mark_at :]
    return text


def insertions(original: str, text: str, tests: Iterable[DeclaredTest]) -> list[tuple[int, str]] | None:
    """Each test's lines, after the index of the original's line that they follow.

    None unless the text is the original with just those tests put in.
    """
    starts = {test.line: test.code.count("\n") + 1 for test in tests}
    wanted = [(index, line) for index, line in enumerate(original.split("\n")) if line.strip()]
    lines, found, matched, at = text.split("\n"), [], 0, 0
    while at < len(lines):
        if at in starts:
            found.append((wanted[matched - 1][0] if matched else -1, "\n".join(lines[at : at + starts[at]])))
        elif lines[at].strip():
            if matched == len(wanted) or wanted[matched][1] != lines[at]:
                return None
            matched += 1
        at += starts.get(at, 1)
    return found if matched == len(wanted) else None


def with_insertions(original: str, blocks: Iterable[tuple[int, str]]) -> str:
    """The original with the tests that `insertions` found, which may come from several patches."""
    lines = sorted([*enumerate(original.split("\n")), *blocks], key=lambda line: line[0])
    return "\n".join(line for _, line in lines) + "\n"


def _parsed(text: str) -> ast.Module | None:
    try:
        return ast.parse(text)
    except (SyntaxError, ValueError, RecursionError):
        return None


def _python_cases(body: list[ast.stmt], lines: list[str], owner: str) -> Iterator[DeclaredTest]:
    for node in body:
        if isinstance(node, ast.ClassDef):
            yield from _python_cases(node.body, lines, f"{owner}{node.name}.")
        elif isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef) and node.name.startswith("test"):
            first = min(part.lineno for part in (node, *node.decorator_list))
            code = textwrap.dedent("\n".join(lines[first - 1 : node.end_lineno]))
            line_start = sum(len(line) + 1 for line in lines[: node.lineno - 1])
            if found := re.search(rf"def\s+{node.name}", "".join(lines[node.lineno - 1 : node.lineno])):
                yield DeclaredTest(owner + node.name, code, first - 1, line_start + found.end())


def _block(text: str, match: re.Match[str]) -> str:
    """From the test's first line to the last that is indented under it or closes it."""
    end = text.find("\n", match.end()) % (len(text) + 1)
    lines = [text[match.start() : end]]
    for line in (found[1] for found in _NEXT_LINE.finditer(text, end)):
        depth = len(line) - len(line.lstrip())
        if line.strip() and depth <= len(match["indent"]) and line.strip() != "{":
            if depth == len(match["indent"]) and _CLOSES.match(line.lstrip()):
                lines.append(line)
            break
        lines.append(line)
    return "\n".join(lines).rstrip()


def with_optional_imports(text: str) -> str:
    """Let a missing name fail only the tests that use it, and not every test of its file."""
    module, lines = _parsed(text), text.split("\n")
    for node in reversed(module.body if module else []):
        alone = node.col_offset == 0 and ";" not in lines[(node.end_lineno or node.lineno) - 1]
        if isinstance(node, ast.ImportFrom) and node.module != "__future__" and alone:
            imports = (ast.unparse(ast.ImportFrom(node.module, [name], node.level)) for name in node.names)
            guarded = [f"try:\n    {line}\nexcept ImportError:\n    pass" for line in imports]
            lines[node.lineno - 1 : node.end_lineno] = guarded
    return "\n".join(lines)
