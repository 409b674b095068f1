"""Plain files, each one candidate."""

from collections.abc import Iterator, Sequence
from functools import cache
from pathlib import Path
from typing import Any

from kbest_tui.intake.files import File
from kbest_tui.intake.folders import grouped, only_outputs
from kbest_tui.intake.lines import refuse_if_parallel
from kbest_tui.intake.names import distinct_paths
from kbest_tui.intake.options import Options
from kbest_tui.intake.summary import GIVES_AWAY, ImportSummary
from kbest_tui.intake.vocabulary import GOLD
from kbest_tui.model.candidates import MAX_CANDIDATES, MAX_CONTENT_BYTES
from kbest_tui.model.errors import KbestError

_PATCHES = (".patch", ".diff")
_TASK_FILES = {
    **dict.fromkeys(("brief", "prompt", "task", "question"), "brief"),
    **dict.fromkeys(("source", "input"), "source"),
    **dict.fromkeys(("criteria", "rubric"), "criteria"),
}
_REMEDY = "It is too large to be one candidate."


def read_text(file: File) -> str:
    """The whole of a small file, with its line ends as they are."""
    text = file.text(MAX_CONTENT_BYTES, _REMEDY)
    if "\0" in text:
        raise KbestError(f"{file.name}: not a text file. Leave it out, or save it as UTF-8 text.")
    return text


def plain_sets(
    named: Sequence[File],
    found: Sequence[File],
    references: set[File],
    options: Options,
    summary: ImportSummary,
) -> Iterator[dict[str, Any]]:
    """The sets in plain files: one of the files that were `named`, and one for each folder.

    `references` help to tell how the files are grouped, and never compete.
    """
    if named:
        yield _set("", named, {}, options, summary)
    given = {options.brief, options.source} - {""}
    folders: dict[Path, list[File]] = {}
    tasks: dict[Path, dict[str, str]] = {}
    for file in found:
        if (field := _TASK_FILES.get(file.path.stem.lower())) and not _is_binary(file):
            task = tasks.setdefault(file.path.parent, {})
            task[field] = "\n\n".join(filter(None, (task.get(field), read_text(file))))
            summary.detail(f"Read as a {field}", file.name)
        elif GOLD.search(file.path.stem):
            summary.left_out(GIVES_AWAY, file.name)
        elif _is_binary(file):
            summary.left_out("as not text", file.name)
        elif given and read_text(file) in given:
            summary.detail("Read as the brief or the source", file.name)
        else:
            folders.setdefault(file.path.parent, []).append(file)
    for name, files in grouped(folders, tasks, dict(options.maps).get("set", ""), summary).items():
        folder = files[0].path.parent
        task = tasks.get(folder.parent, {}) | tasks.get(folder, {})
        # Among models' folders, prompts/q1.md is the brief of q1.
        for file in [file for file in files if file.path.stem == name]:
            if field := _TASK_FILES.get(file.path.parent.name.lower().removesuffix("s")):
                task[field] = read_text(file)
                summary.detail(f"Read as a {field}", file.name)
                files.remove(file)
        if files := only_outputs(files, references, summary):
            yield _set(name, files, task, options, summary)


def _set(
    name: str, files: Sequence[File], task: dict[str, str], options: Options, summary: ImportSummary
) -> dict[str, Any]:
    if len(files) > MAX_CANDIDATES:
        raise KbestError(f"{len(files):,} files are over the limit of {MAX_CANDIDATES:,} a set. Name fewer.")
    candidates = []
    for file, path in zip(files, distinct_paths([file.path for file in files]), strict=True):
        summary.read(file.name, "plain files")
        author = (file.path.parent.name if file.path.stem == name else "") or path
        candidates.append({"id": path, "author": author, **_content(file)})
    if options.lines is None:
        refuse_if_parallel(files, [candidate.get("text", "") for candidate in candidates])
    language = _language(frozenset(file.suffix for file in files))
    return {"id": name, **task, "language": language, "candidates": candidates}


def _is_binary(file: File) -> bool:
    return b"\0" in file.head() and not file.encoding.startswith("utf_16")


def _content(file: File) -> dict[str, Any]:
    if file.suffix in _PATCHES:
        data = file.data(MAX_CONTENT_BYTES, _REMEDY)
        # A patch may quote files in any encoding, and applies only byte for byte.
        return {"patch": read_text(file) if b"\0" in data else data.decode("utf-8-sig", "surrogateescape")}
    text = read_text(file)
    return {"text": text} if file.encoding == "utf_8" else {"text": text, "meta": {"encoding": file.encoding}}


@cache
def _language(suffixes: frozenset[str]) -> str:
    if len(suffixes) > 1 or suffixes & {"", ".txt", *_PATCHES}:
        return ""
    from pygments.lexers import find_lexer_class_for_filename

    lexer = find_lexer_class_for_filename(f"candidate{min(suffixes)}")
    return lexer.aliases[0] if lexer and lexer.aliases else ""
