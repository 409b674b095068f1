"""Deals with rows that name no task: leaves out fillers and totals, and refuses the others."""

import re

from kbest_tui.intake.mapping import Format, Row
from kbest_tui.intake.options import CONTENT
from kbest_tui.intake.source import Source
from kbest_tui.intake.unclear import Unclear
from kbest_tui.intake.vocabulary import LISTS, folded
from kbest_tui.model.errors import KbestError

_TOTAL = re.compile(
    r"\s*(?:(?:grand|sub|overall)\W?)?(?:totals?|sum|average|avg|mean|median|overall|accuracy"
    r"|win rate|pass rate|summe|gesamt|gesamtergebnis|mittelwert|durchschnitt|somme|moyenne|suma|soma"
    r"|promedio|m[eé]dia|totale|totaal|gemiddelde|razem|итого|всего|среднее|合计|总计|合計|総計|平均|합계|평균)"
    r"(?: (?:score|correct|général|general))?\W*",
    re.IGNORECASE,
)
_FIGURES = re.compile(r"[-+\d\s.,/%()]*|=.*|#.*[!?]")
"""What a row of totals holds under the outputs: nothing, a number, a formula or a spreadsheet's error."""


def is_filler(candidates: list[Row], mapping: Format) -> bool:
    """Whether a row that has no brief has no output either."""
    if mapping.when or "brief" not in mapping.paths or not candidates:
        return False
    said = CONTENT if "candidates" in mapping.paths else (*CONTENT, "author")
    return not any(candidate.get(field) for candidate in candidates for field in said)


def is_total(task: Row, candidates: list[Row], mapping: Format, where: str) -> bool:
    """Whether a spreadsheet's row only sums up the others. It is refused if it could be a task as well."""
    field = "brief" if "brief" in task else "set"
    name = task.get(field)
    if not (type(name) is str and _TOTAL.fullmatch(name) and candidates):
        return False
    outputs = [str(candidate.get(mapping.content) or "") for candidate in candidates]
    if not all(map(_FIGURES.fullmatch, outputs)):
        return False
    if not any(outputs) or (field == "set" and "brief" in mapping.paths):
        return True
    if field in mapping.mapped:
        return False
    raise Unclear(
        f"{where}: `{name.strip()}` may be a row of totals, or a task. If it holds totals, remove it.",
        [{field: mapping.paths[field]}],
    )


def refuse_lone_list(source: Source) -> None:
    """Refuse a file that is one list of outputs with no task, which may be a model's answers to many."""
    mapping = source.mapping
    if len(source.sample) > 1 or mapping.when or mapping.mapped:
        return
    path = mapping.paths.get("candidates", "")
    is_plain_list = folded(path) in LISTS and folded(path) != "candidates"
    if is_plain_list and mapping.paths.keys().isdisjoint(("set", "brief", "source")):
        problem = f"{source.file.name}: `{path}` may answer one task or many. If it is one, add --brief."
        raise Unclear(problem, [{"rows": path}, {"candidates": path}], source.first_row)


def refuse_taskless_row(source: Source, where: str, row: object, *, may_stand_alone: bool) -> None:
    """Refuse a row that names no task, unless it `may_stand_alone` as its file's one output."""
    mapping = source.mapping
    problem = f"{where}: nothing says which task this row belongs to."
    # Where other rows name their task, even one that does not is a gap, such as a merged cell leaves.
    if not (mapping.when or mapping.paths.keys().isdisjoint(("set", "brief"))):
        raise KbestError(f"{problem} Fill in its id or brief.")
    if not may_stand_alone:
        unread = source.unread
        names = [] if mapping.when else unread.neutral()
        proposals = [{"brief" if unread.has_prose(name) else "set": unread.key(name)} for name in names]
        raise Unclear(f"{problem} If all the rows answer one task, add --brief.", proposals, row)
