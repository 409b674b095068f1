"""What each input is, judged from its first records."""

import os
import re
from collections.abc import Iterator, Sequence
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, Any

from kbest_tui.intake.files import File
from kbest_tui.intake.folders import GIVES_AWAY, GROUPINGS
from kbest_tui.intake.native import is_native
from kbest_tui.intake.options import Options
from kbest_tui.intake.records import SUFFIXES, records
from kbest_tui.intake.summary import ImportSummary, listed
from kbest_tui.intake.values import InputError
from kbest_tui.intake.vocabulary import GOLD
from kbest_tui.model.errors import KbestError

if TYPE_CHECKING:
    from kbest_tui.intake.mapping import Format

_PAPERWORK = re.compile(r"(readme|licen[cs]e|notice|copying|cc-by)", re.IGNORECASE)
_SAMPLE = 100
_SHEETS = (".xlsx", ".xls", ".ods", ".numbers", ".parquet")


class _Unknown(KbestError):
    """The file holds nothing that intake knows, so it may be a model's output or a bystander."""

    suspect = False
    """It may well hold outputs, so it is no bystander."""


class ClassifiedInputs:
    """Sorts the inputs into `native` files, `mapped` ones, and plain ones, `named` or `found` in a folder."""

    def __init__(self, options: Options, account: ImportSummary) -> None:
        self.files: list[File] = []
        self.native: list[File] = []
        self.mapped: list[tuple[File, Format]] = []
        self.named: list[File] = []
        self.found: list[File] = []
        self._options = options
        self._account = account
        self._maps = dict(options.maps)
        self._unused_maps = dict(options.maps)
        self._maps_rows = any(field != "set" or path not in GROUPINGS for field, path in options.maps)
        self._unknown: dict[File, _Unknown] = {}
        self._by_name: set[File] = set()
        self._keys: dict[str, None] = {}
        self._no_outputs: KbestError | None = None

    def take(self, inputs: Sequence[str]) -> None:
        tasks = list(_files(self._options.tasks))
        seen = {os.path.realpath(file.name) for file, _ in tasks}
        given = [(file, named) for file, named in _files(inputs) if os.path.realpath(file.name) not in seen]
        self.files = [file for file, _ in (*tasks, *given)]
        self._by_name = {file for file, named in (*tasks, *given) if named}
        for file in self.files:
            if file in self._by_name and file.suffix in _SHEETS:
                raise KbestError(f"{file.name}: kbest does not read {file.suffix} files. Save it as CSV.")
        for file, named in tasks:
            if named or file.suffix in SUFFIXES:
                self._map(file, _sample(file, _SAMPLE), tasks=True)
        # A brief that --map found among the tasks is not looked for among the outputs.
        self._maps = {f: p for f, p in self._maps.items() if f in self._unused_maps or f in ("set", "rows")}
        for file, named in given:
            if not self._holds_data(file, alone=len(given) == 1):
                (self.named if named else self.found).append(file)
        self._settle(alone=len(given) == 1)

    def _holds_data(self, file: File, alone: bool) -> bool:
        declared = file.suffix in SUFFIXES or file.name == "stdin"
        if not (declared or alone):
            return False
        try:
            first = _sample(file, 1)
            if first and is_native(first[0]) and not (self._options.maps or self._options.tasks):
                self.native.append(file)
            elif not first and file.suffix != ".json" and declared:
                self._account.tally("file", "empty")
            elif declared or file.piped or self._options.maps:
                self._map(file, _sample(file, _SAMPLE), tasks=False, alone=alone)
            else:
                return False
        except _Unknown as error:
            if declared:
                self._unknown[file] = error
            return False
        return True

    def _map(self, file: File, sample: list[Any], tasks: bool, alone: bool = True) -> None:
        from kbest_tui.intake.describe import describe
        from kbest_tui.intake.infer import mapping_for, no_outputs, only_tasks
        from kbest_tui.intake.mapping import recognised

        try:
            known = next(filter(None, map(recognised, sample[:5])), None)
            maps = self._maps
            if not known and len(sample) == 1 and not tasks:
                maps = self._document_maps(file, sample[0], alone) | maps
            mapping = mapping_for(sample, known, maps, tasks)
        except InputError as refusal:
            raise KbestError(f"{file.name}: {refusal}") from None
        paths = mapping.paths.keys()
        self._keys |= dict.fromkeys(mapping.first_row(sample))
        if tasks and not paths & {"brief", "source", "labels", "resolved", "meta"}:
            raise KbestError(
                f"{file.name}: no briefs found for --tasks. Name their key with --map brief=KEY."
            )
        if not (tasks or mapping.has_outputs):
            error = _Unknown(f"{file.name}: {no_outputs(sample, known)}")
            # With a key unaccounted for, these may be a model's outputs and not just its tasks.
            error.suspect = "brief" in paths
            if not (known or ("brief" in paths and only_tasks(sample, mapping))):
                raise error
            self._no_outputs = self._no_outputs or error
        elif not (known or tasks or alone or maps or paths & {"set", "brief"}) and file.suffix == ".json":
            raise _Unknown(f"{file.name}: nothing says which task a row belongs to. Add --map set=KEY.")
        if (
            mapping.has_outputs
            and not (known or alone or file in self._by_name)
            and GOLD.search(file.path.stem)
        ):
            self._account.name(GIVES_AWAY, file.name, private=True)
            return
        for field in mapping.mapped:
            self._unused_maps.pop(field, None)
        self.mapped.append((file, mapping))
        describe(file, mapping, sample, self._account)

    def _document_maps(self, file: File, document: Any, alone: bool) -> dict[str, str]:
        """Unless --map says more, a lone object is outputs keyed by task, or a model's extraction."""
        if self._maps_rows or is_native(document) or file.suffix not in (".json", ".toml"):
            return {}
        if self._options.tasks and isinstance(document, dict):
            return {"rows": "entries(@)", "set": "key"} | (
                {} if any(isinstance(value, dict) for value in document.values()) else {"text": "value"}
            )
        if not alone:
            raise _Unknown(f"{file.name}: not a set, nor in a known format. See `kbest help importing`.")
        return {}

    def _settle(self, alone: bool) -> None:
        """Beside files of sets or outputs, an unknown file is a mistake. With none, it is a candidate."""
        has_data = bool(self.native) or any(mapping.has_outputs for _, mapping in self.mapped)
        for file, error in self._unknown.items():
            # A --brief suggests that these are tables which models wrote, not rows with unknown names.
            rows = file.suffix not in (".json", ".toml") and (error.suspect or not self._options.brief)
            if (error.suspect or file in self.named) if has_data else (alone or rows or self._maps_rows):
                raise error
        if not has_data and self._no_outputs:
            raise self._no_outputs
        if not has_data and self._options.tasks:
            raise KbestError("--tasks needs rows to join to, and these are plain files. Use --brief instead.")
        if not has_data and self._maps.get("set") in GROUPINGS:
            self._unused_maps.pop("set", None)
        for field, path in self._unused_maps.items():
            keys = f"The keys are {listed(list(self._keys))}" if self._keys else "Plain files have no keys"
            raise KbestError(f"--map {field}={path} finds nothing. {keys}.")
        bystanders = [file for file in self.found if has_data or _PAPERWORK.match(file.path.name)]
        bystanders += [file for file in self.named if has_data and _PAPERWORK.match(file.path.name)]
        for file in bystanders:
            self._account.name("Files left out, as they hold no outputs", file.name, private=True)
        left_out = set(bystanders)
        self.named = [file for file in self.named if file not in left_out]
        self.found = [file for file in self.found if file not in left_out]
        if has_data and len(self.named) == 1:
            raise KbestError(
                f"{self.named[0].name}: a plain file, with nothing to compare it to. "
                "Give it to --brief or --source, or leave it out."
            )


def _sample(file: File, size: int) -> list[Any]:
    try:
        return [value for _, value in islice(records(file), size)]
    except KbestError as error:
        # Among JSON files that models wrote, a broken one is ordinary.
        if file.suffix in SUFFIXES and (
            file.suffix != ".json" or b'"candidates"' in next(file.blocks(), b"")
        ):
            raise
        unknown = _Unknown(str(error))
        unknown.suspect = True
        raise unknown from None


def _files(inputs: Sequence[str]) -> Iterator[tuple[File, bool]]:
    """Each file, and whether it was named rather than found in a folder."""
    for name in dict.fromkeys(inputs):
        try:
            if name == "-" or not Path(name).is_dir():
                yield File(name), True
                continue
            for folder, folders, names in os.walk(name, onerror=_fail):
                folders[:] = sorted(sub for sub in folders if not sub.startswith((".", "__pycache__")))
                paths = [Path(folder, each) for each in sorted(names) if not each.startswith(".")]
                yield from ((File(str(path)), False) for path in paths if path.is_file())
        except OSError as error:
            raise KbestError(f"{error.filename or name}: cannot be read: {error.strerror}.") from None


def _fail(error: OSError) -> None:
    raise error
