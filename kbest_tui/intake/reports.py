"""Labels that come as lists of the sets that a run got right, as SWE-bench reports them."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

from kbest_tui.intake.paths import search


class _Report(NamedTuple):
    resolved: frozenset[str]
    ran: frozenset[str]
    """Empty if the report does not say."""
    not_run: frozenset[str]

    def label(self, set_id: str) -> bool | None:
        if set_id in self.resolved:
            return True
        return None if set_id in self.not_run or (self.ran and set_id not in self.ran) else False


class Reports:
    """Matches each report to the file of `outputs` that it is about."""

    def __init__(self, outputs: Sequence[Path]) -> None:
        self._outputs = outputs
        self._reports: dict[str | Path, _Report] = {}
        """By the run's name, or by the path of a report that names none."""
        self._matches: dict[tuple[Path, str], _Report | None] = {}

    def __bool__(self) -> bool:
        return bool(self._reports)

    def add(self, path: Path, record: Any, paths: dict[str, str]) -> None:
        """Take a report. Its `resolved` is a list of ids, or an object of such lists by their runs' names."""
        resolved, ran, not_run = (
            search(paths[field], record) if field in paths else None for field in _Report._fields
        )
        for run, ids in resolved.items() if isinstance(resolved, dict) else [(path, resolved)]:
            if isinstance(ids, list):
                self._reports[run] = _Report(_ids(ids), _ids(ran), _ids(not_run))

    def label(self, file: Path, author: str, set_id: str) -> bool | None:
        """Whether this author's output in this file resolved the set, or None if no report says."""
        if (file, author) not in self._matches:
            closeness = {run: self._closeness(run, file, author) for run in self._reports}
            best = max(closeness.values())
            reports = [self._reports[run] for run in closeness if closeness[run] == best]
            agreed = len({report.resolved for report in reports}) == 1
            self._matches[file, author] = max(reports, key=lambda r: len(r.ran)) if best and agreed else None
        report = self._matches[file, author]
        return report.label(set_id) if report else None

    def unmatched(self) -> list[str]:
        """The names of the reports that labelled nothing."""
        used = {report.resolved for report in self._matches.values() if report}
        return [str(run) for run, report in self._reports.items() if report.resolved not in used]

    def _closeness(self, run: str | Path, file: Path, author: str) -> int:
        """How surely a report is about a file. Its folder says more than a name that runs may share."""
        if isinstance(run, str):
            return 2 if run in (file.stem, file.absolute().parent.name) else int(run == author)
        folder = run.absolute().parent
        folder = folder.parent if folder.name == "results" else folder
        # Beside its file of predictions, a run may keep a JSON file for each instance.
        inside = [path for path in self._outputs if path.absolute().parent == folder]
        if inside == [file] or [path for path in inside if "__" not in path.stem] == [file]:
            return 2
        return int(run.name.startswith(author.replace("/", "__") + "."))  # the harness's MODEL.RUN.json


def _ids(listed: Any) -> frozenset[str]:
    return frozenset(map(str, listed)) if isinstance(listed, list | dict) else frozenset()
