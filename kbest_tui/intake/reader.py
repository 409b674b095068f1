"""From the inputs named on a command line to validated sets."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial

from msgspec.structs import replace

from kbest_tui.intake.classify import ClassifiedInputs
from kbest_tui.intake.files import File
from kbest_tui.intake.names import session_name
from kbest_tui.intake.native import SetReader
from kbest_tui.intake.options import Options
from kbest_tui.intake.plain import plain_sets
from kbest_tui.intake.records import records
from kbest_tui.intake.summary import ImportSummary
from kbest_tui.model.candidates import IncomingSet
from kbest_tui.model.errors import KbestError

__all__ = ["Intake", "Options", "session_name"]


class Intake:
    """`progress` is told the bytes read and the total, which is 0 for a pipe."""

    def __init__(
        self, inputs: Sequence[str], options: Options, progress: Callable[[int, int], None] | None = None
    ) -> None:
        self._inputs = inputs
        self._options = options
        self._progress = progress
        self._account = ImportSummary()

    def __iter__(self) -> Iterator[IncomingSet]:
        self._account = ImportSummary()
        survey = ClassifiedInputs(self._options, self._account)
        try:
            survey.take(self._inputs)
            self._watch(survey.files)
            for arrival in self._incoming_sets(survey):
                self._account.add(arrival)
                yield arrival
        finally:
            for file in survey.files:
                file.close()
        if not self._account.sets:
            raise KbestError(f"{', '.join(self._inputs)}: no sets found. `kbest help sets` shows the format.")

    def account(self, full: bool = False) -> list[str]:
        """Only the `full` account names files and authors."""
        return self._account.lines(full)

    def _incoming_sets(self, survey: ClassifiedInputs) -> Iterator[IncomingSet]:
        reader = SetReader(self._options, self._account)
        for file in survey.native:
            self._account.read(file.name, "kbest sets")
            for where, value in records(file):
                yield reader.read(where, value)
        if survey.mapped:
            from kbest_tui.intake.join import joined

            for where, value, origin in joined(survey.mapped, self._options, self._account):
                yield reader.read(where, value, origin)
        for value in plain_sets(survey.named, survey.found, self._options, self._account):
            arrival = reader.read("The files", value, "files")
            all_json = all(c.id.lower().endswith((".json", ".json.gz")) for c in arrival.set.candidates)
            if all_json and not self._options.fields:
                candidates = tuple(map(reader.with_fields, arrival.set.candidates))
                arrival = IncomingSet(replace(arrival.set, candidates=candidates))
            yield arrival

    def _watch(self, files: list[File]) -> None:
        total = 0 if any(file.piped for file in files) else sum(file.size for file in files)
        reached = dict.fromkeys(files, 0)
        done = 0

        def advance(file: File, position: int) -> None:
            nonlocal done
            if self._progress and position > reached[file]:
                done, reached[file] = done + position - reached[file], position
                self._progress(done, total)

        for file in files:
            file.on_read = partial(advance, file)
