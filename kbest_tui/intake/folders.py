"""Groups plain files into sets, so that no author names a set and no gold answer joins one."""

import re
from collections.abc import Collection
from pathlib import Path

from kbest_tui.intake.files import File
from kbest_tui.intake.names import distinct_paths
from kbest_tui.intake.summary import GIVES_AWAY, ImportSummary
from kbest_tui.intake.vocabulary import GIVEAWAY, GOLD, MODEL
from kbest_tui.model.errors import KbestError

GROUPINGS = ("folder", "file")
"""What --map set= may say of plain files."""

_TASK = re.compile(r"(q|question|task|problem|case|issue|item)[\W_]?\d", re.IGNORECASE)
_NOTES = re.compile(r"(note|comment|annotation|judge?ment|verdict|score|rating|ranking)s?")


def grouped(
    folders: dict[Path, list[File]], tasks: dict[Path, dict[str, str]], by: str, summary: ImportSummary
) -> dict[str, list[File]]:
    """Files by the id of their set. `tasks` holds the brief and source of each folder that has them."""
    files = [file for group in folders.values() for file in group]
    own_tasks = [tasks.get(folder) for folder in folders]
    has_briefs = len({str(task) for task in own_tasks if task}) > 1  # copies of one brief say nothing
    if not (by or has_briefs) and (len(folders) < 2 or len(files) == len(folders)):
        return {"": files} if files else {}
    names = distinct_paths(list(folders)) if folders else []
    by_name: dict[str, list[File]] = {}
    for file in files:
        by_name.setdefault(file.path.stem, []).append(file)
    if (by or _grouping(names, by_name, has_briefs, len(by_name) < len(files))) == "file":
        summary.tally("folder", "read together, so that files of one name make a set", len(folders))
        return by_name
    summary.tally("folder", "taken as sets (for authors, add --map set=file)", len(folders))
    return dict(zip(names, folders.values(), strict=True))


def _grouping(folders: list[str], stems: Collection[str], has_briefs: bool, stems_recur: bool) -> str:
    models = [name for name in folders if MODEL.search(name)]
    surely_authors = models == folders or (stems_recur and all(map(_TASK.match, stems)))
    if not (surely_authors or (models and stems_recur)):
        return "folder"
    surely_tasks = has_briefs or all(map(_TASK.match, folders)) or any(map(MODEL.search, stems))
    if surely_authors != surely_tasks:
        return "file" if surely_authors else "folder"
    raise KbestError(
        "Cannot tell whether the folders are tasks or authors. Add --map set=folder if each folder is a set, "
        "or --map set=file if files of the same name are."
    )


def only_outputs(files: list[File], references: set[File], summary: ImportSummary) -> list[File]:
    """The files of one set, without the `references`, a lone answer.txt, or notes on the others."""
    stems = [file.path.stem.lower() for file in files]
    in_one_folder = len({file.path.parent for file in files}) == 1

    def is_gold(file: File, stem: str) -> bool:
        if not in_one_folder:
            return bool(GOLD.search(folder := file.path.parent.name)) or folder.lower() == "answers"
        if len(files) < 3 or not GIVEAWAY.search(stem):
            return False
        return [other for other in stems if stem in other or GIVEAWAY.search(other)] == [stem]

    outputs = []
    for file, stem in zip(files, stems, strict=True):
        if file in references or is_gold(file, stem):
            summary.left_out(GIVES_AWAY, file.name)
        elif (
            in_one_folder
            and _NOTES.fullmatch(stem)
            and sum(stem in other for other in stems) < len(stems) - 1
        ):
            summary.left_out("as annotations", file.name)
        else:
            outputs.append(file)
    return outputs
