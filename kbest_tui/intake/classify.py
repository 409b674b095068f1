"""Sorts the inputs into sets, rows to join, and plain files, by their first records."""

import os
import re
from collections.abc import Sequence
from itertools import islice
from typing import TYPE_CHECKING, Any, NamedTuple

from kbest_tui.intake.contestants import contestants, is_beside_the_contest, names_references
from kbest_tui.intake.files import File
from kbest_tui.intake.folders import GROUPINGS
from kbest_tui.intake.inputs import Input
from kbest_tui.intake.native import is_native
from kbest_tui.intake.options import Options
from kbest_tui.intake.records import DOCUMENTS, SAMPLE, SUFFIXES, YAML, records
from kbest_tui.intake.results import looks_like_results
from kbest_tui.intake.summary import ImportSummary, listed
from kbest_tui.intake.unclear import Maps, Unclear
from kbest_tui.model.errors import KbestError

if TYPE_CHECKING:
    from kbest_tui.intake.source import Source

PAPERWORK = re.compile(r"(readme|licen[cs]e|notice|copying|cc-by)", re.IGNORECASE)

_TEXT_TABLES = (".jsonl", ".ndjson", ".csv", ".tsv")
_MENTIONS_CANDIDATES = re.compile(rb'"candidates"|\bcandidates:')
_FOR_TASKS = ("brief", "source", "labels", "resolved", "meta", "probe_inputs")


class _Unknown(NamedTuple):
    """A file of records in which no output was found, with the error that refuses it if need be."""

    error: KbestError
    may_hold_outputs: bool = False
    """If so, it is not left out beside other files of outputs."""
    may_be_an_output: bool = False
    """If so, it is one candidate where no file holds rows of outputs."""


class ClassifiedInputs:
    """The inputs as `native` files of sets, `sources` of rows, and plain files, `named` or `found`."""

    def __init__(
        self, given: Sequence[Input], tasks: Sequence[Input], options: Options, summary: ImportSummary
    ) -> None:
        self.native: list[File] = []
        self.sources: list[Source] = []
        self.named: list[File] = []
        self.found: list[File] = []
        self._options, self._summary = options, summary
        self._maps, self._unused_maps = dict(options.maps), dict(options.maps)
        self._maps_rows = any(field != "set" or path not in GROUPINGS for field, path in options.maps)
        self._unknown: dict[File, _Unknown] = {}
        self._keys: dict[str, None] = {}
        self._only_tasks: KbestError | None = None
        self._below = dict([*tasks, *given])
        for file, below in tasks:
            if not below or file.suffix in SUFFIXES:
                self._take_tasks(file)
        # A brief that --map found among the tasks is not looked for among the outputs.
        self._maps = {f: p for f, p in self._maps.items() if f in self._unused_maps or f in ("set", "rows")}
        seen = {os.path.realpath(file.path) for file, _ in tasks}
        files = [file for file, _ in given if os.path.realpath(file.path) not in seen]
        self._alone = len(files) == 1
        for file in files:
            if not self._take_records(file):
                (self.found if self._below[file] else self.named).append(file)
        self._settle()

    @property
    def references(self) -> set[File]:
        """The files that were found at any depth in a folder such as `reference_answer`."""
        return {file for file, below in self._below.items() if names_references(below[:-1])}

    def _take_tasks(self, file: File) -> None:
        source = self._source(file, _sample(file, SAMPLE), self._maps, tasks=True)
        if source.mapping.paths.keys().isdisjoint(_FOR_TASKS):
            unread = source.unread
            proposals = [{"brief": unread.key(name)} for name in unread if unread.has_prose(name)]
            raise Unclear(f"{file.name}: no briefs found for --tasks.", proposals, source.first_row)
        self._accept(source)

    def _take_records(self, file: File) -> bool:
        """Take the file as sets or rows, and say whether it was either."""
        declared = file.suffix in SUFFIXES or file.name == "stdin"
        if not (declared or self._alone):
            return False
        try:
            sample = _sample(file, 1)
            is_sets = bool(sample) and is_native(sample[0])
            if is_sets and not (self._options.maps or self._options.tasks):
                self.native.append(file)
                return True
            sample = _sample(file, SAMPLE)
        except KbestError as error:
            # Among JSON and YAML files that models wrote, a broken one is ordinary.
            if file.suffix in SUFFIXES and (
                file.suffix not in (".json", *YAML) or _MENTIONS_CANDIDATES.search(file.head())
            ):
                raise
            unknown: _Unknown | None = _Unknown(error, file.suffix not in YAML, may_be_an_output=True)
        else:
            if not sample and declared and file.suffix not in DOCUMENTS:
                self._summary.left_out("as empty", file.name)
                return True
            if not (declared or file.piped or self._options.maps):
                return False
            unknown = self._take_rows(file, sample, is_sets=is_sets)
        if unknown and declared:
            self._unknown[file] = unknown
        return unknown is None

    def _take_rows(self, file: File, sample: list[Any], *, is_sets: bool) -> _Unknown | None:
        """Take the file as a source of rows, or else say what is known of it."""
        from kbest_tui.intake.missing_outputs import might_hold_outputs, no_outputs

        briefed = bool(self._options.brief or self._options.source)
        is_results = looks_like_results(sample, file.path, briefed=briefed)
        could_be_one = self._could_be_one_output(file, is_results=is_results)
        is_document = len(sample) == 1 and file.suffix in DOCUMENTS and not (is_sets or self._maps_rows)
        try:
            source = self._source(file, sample, self._keyed_maps(sample[0]) if is_document else self._maps)
        except Unclear as unclear:
            return _Unknown(unclear, not is_document, could_be_one and is_document)
        mapping = source.mapping
        placed = not mapping.paths.keys().isdisjoint(("set", "brief"))
        are_rows = mapping.when or is_sets or self._alone or self._maps or self._options.tasks
        among_rivals = file.suffix in DOCUMENTS and not are_rows
        if mapping.when and not mapping.content:
            self._only_tasks = KbestError(
                f"{file.name}: holds {mapping.name}, and no outputs. Name the files of outputs as well."
            )
        elif not mapping.content:
            error = no_outputs(sample, mapping.paths, source.unread).at(file.name, source.first_row)
            if is_document or "brief" not in mapping.paths or might_hold_outputs(source.unread):
                suspect = placed and not is_document and might_hold_outputs(source.unread)
                return _Unknown(self._with_fields_hint(error, file), suspect, could_be_one)
            self._only_tasks = self._only_tasks or error
        elif could_be_one and among_rivals and (file.suffix in YAML or is_document or not placed):
            error = Unclear(f"{file.name}: not a set, nor in a known format.", row=source.first_row)
            return _Unknown(error, is_results, may_be_an_output=True)
        self._accept(source)
        return None

    def _could_be_one_output(self, file: File, *, is_results: bool) -> bool:
        """Whether a model may have written the whole file. Of results, only --fields says so."""
        if file.suffix in DOCUMENTS:
            return self._options.fields or not is_results
        return file.suffix in _TEXT_TABLES and bool(self._options.brief) and not is_results

    def _with_fields_hint(self, error: Unclear, file: File) -> Unclear:
        if self._alone or file.suffix not in DOCUMENTS:
            return error
        return Unclear(
            f"{error} If each file is one model's whole answer, add --fields.", error.proposals, error.row
        )

    def _keyed_maps(self, document: Any) -> Maps:
        """Beside --tasks, a lone object in no known format holds outputs by the id of their task."""
        from kbest_tui.intake.mapping import recognised

        if not (self._options.tasks and isinstance(document, dict)) or recognised([document]):
            return self._maps
        nests = any(isinstance(value, dict) for value in document.values())
        return {"rows": "entries(@)", "set": "key"} | ({} if nests else {"text": "value"}) | self._maps

    def _source(self, file: File, sample: list[Any], maps: Maps, *, tasks: bool = False) -> "Source":
        from kbest_tui.intake.source import Source

        source = Source(file, sample, maps, tasks=tasks)
        self._keys |= dict.fromkeys(source.first_row)
        return source

    def _accept(self, source: "Source") -> None:
        self.sources.append(source)
        for field in source.mapping.mapped:
            self._unused_maps.pop(field, None)

    def _settle(self) -> None:
        """Refuse the unknown files that might matter, and leave out those that only accompany the outputs."""
        has_outputs = bool(self.native) or any(source.mapping.content for source in self.sources)
        # A file that may hold the outputs is the one to ask about, not the metrics beside it.
        for file, unknown in sorted(self._unknown.items(), key=lambda item: not item[1].may_hold_outputs):
            if self._is_mistake(file, unknown, has_outputs=has_outputs):
                raise unknown.error
        if not has_outputs:
            self._settle_plain()
        for field, path in self._unused_maps.items():
            keys = f"The keys are {listed(list(self._keys))}" if self._keys else "Plain files have no keys"
            raise KbestError(f"--map {field}={path} finds nothing. {keys}.")
        self.sources = contestants(self.sources, self._below, self._summary)
        for file in self.found if has_outputs else ():
            if not PAPERWORK.match(file.path.name):
                self._summary.left_out("as holding no outputs", file.name)
        self.found = [file for file in self.found if not (has_outputs or PAPERWORK.match(file.path.name))]
        self.named = [file for file in self.named if not (has_outputs and PAPERWORK.match(file.path.name))]
        if has_outputs and len(self.named) == 1:
            raise KbestError(
                f"{self.named[0].name}: a plain file, with nothing to compare it to. "
                "Give it to --brief or --source, or leave it out."
            )

    def _is_mistake(self, file: File, unknown: _Unknown, *, has_outputs: bool) -> bool:
        """Whether an unknown file must be refused, since it can be neither left out nor a candidate."""
        below = self._below[file]
        if has_outputs:
            return not below or (unknown.may_hold_outputs and not is_beside_the_contest(below))
        return self._alone or self._maps_rows or not unknown.may_be_an_output

    def _settle_plain(self) -> None:
        if self._only_tasks:
            raise self._only_tasks
        if self._options.tasks:
            raise KbestError("--tasks needs rows to join to, and these are plain files. Use --brief instead.")
        if self._maps.get("set") in GROUPINGS:
            self._unused_maps.pop("set", None)


def _sample(file: File, size: int) -> list[Any]:
    return [value for _, value in islice(records(file), size)]
