"""Patches, drawn from their parsed changes and lined up by file."""

from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import PurePosixPath

from kbest_tui.layout.lines import Line
from kbest_tui.layout.rows import Row
from kbest_tui.layout.sections import LONGEST_LINE, Passage, Section, Table
from kbest_tui.layout.syntax import line_spans
from kbest_tui.rules.test_changes import is_test_config, is_test_path
from kbest_tui.text.cells import counted
from kbest_tui.text.patch import FileChange

_SIGNS = {"+": ("+ ", "pass", "added"), "-": ("- ", "fail", "removed"), " ": ("  ", "", "")}
_GAP = "@"


def patch_table(rivals: Sequence[Sequence[FileChange]], *, compact: bool) -> Table:
    """The files that most rivals touch come first, and tests after the code. Side by side there is little
    room, so `compact` keeps one line of context and draws indents at half their width."""
    touched = Counter(path for changes in rivals for path in {change.path for change in changes})
    table: Table = [tuple(Section.of("totals", [Line.of(_totals(changes))]) for changes in rivals)]
    for path in sorted(touched, key=lambda path: (-touched[path], _is_test(path), path)):
        files = [[change for change in changes if change.path == path] for changes in rivals]
        table.append(tuple(Section.of(f"name {path}", list(_heading(path, file))) for file in files))
        table.append(tuple(_hunks(path, file, compact) for file in files))
    return table


def _is_test(path: str) -> bool:
    return is_test_path(path) or is_test_config(path)


def _totals(changes: Sequence[FileChange]) -> Row:
    tests = sum(_is_test(change.path) for change in changes)
    return [
        (counted(len({change.path for change in changes}), "file"), "strong"),
        (f" +{sum(change.added for change in changes)}", "pass"),
        (f" -{sum(change.removed for change in changes)}", "fail"),
        (f"  {counted(tests, 'test file')}" if tests else "", "warn"),
    ]


def _heading(path: str, file: Sequence[FileChange]) -> Iterator[Line]:
    if not file:
        yield Line(f"{path} untouched", roles="stripe faint")
        return
    added, removed = sum(change.added for change in file), sum(change.removed for change in file)
    parts = [(path, "strong"), (" TEST" * _is_test(path), "warn strong"), (f" +{added} -{removed}", "muted")]
    parts += [(f" {note}", "warn") for change in file for note in _notes(change)]
    yield Line.of(parts, "stripe")


def _notes(change: FileChange) -> Iterator[str]:
    if change.old_path != change.path:
        yield f"{'renamed' if change.status == 'renamed' else 'copied'} from {change.old_path}"
    elif change.status != "modified":
        yield "new" if change.status == "added" else change.status
    if change.new_mode:
        yield f"mode {change.old_mode}{'→' * bool(change.old_mode)}{change.new_mode}"
    if change.binary:
        yield f"binary {change.digest[:8]}".strip()


def _hunks(path: str, file: Sequence[FileChange], compact: bool) -> Section:
    signed = list(_signed_lines(file, compact))
    language = PurePosixPath(path).suffix[1:]

    def line(at: int) -> Line:
        sign, text = signed[at]
        if sign not in _SIGNS:
            return Line(text, gutter=[("⋯ " if sign == _GAP else "\\ ", "")], roles="faint")
        mark, colour, roles = _SIGNS[sign]
        return Line(text, line_spans(text, language), [(mark, f"{colour} strong")], roles)

    texts, keys = [text for _, text in signed], [sign + text.rstrip() for sign, text in signed]
    return Section(f"hunks {path}", texts, line, keys, is_context=lambda at: signed[at][0] in (" ", _GAP))


def _signed_lines(file: Sequence[FileChange], compact: bool) -> Iterator[tuple[str, str]]:
    hunks = [hunk for change in file for hunk in change.hunks]
    if compact:
        hunks = [part for hunk in hunks for part in hunk.trimmed(1)]
    for hunk in hunks:
        yield _GAP, f"line {hunk.old_start}" if hunk.old_start else ""
        for line in hunk.lines:
            text = line[2:] if line[0] == "\\" else line[1:].removesuffix("\r")
            text = _half_indented(text) if compact else text
            yield from (
                (line[0], part) for part in (Passage(text).texts if len(text) > LONGEST_LINE else [text])
            )


def _half_indented(text: str) -> str:
    """An odd space shows as a dot, so that no two indents come to look alike. So does a trailing one."""
    code = text.lstrip(" ")
    pairs, odd = divmod(len(text) - len(code), 2)
    return " " * pairs + "·" * odd + code.rstrip(" ").ljust(len(code), "·") if code else text
