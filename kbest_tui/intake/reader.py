"""From the inputs named on a command line to validated sets."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, closing
from functools import partial

from msgspec.structs import replace

from kbest_tui.intake.classify import PAPERWORK, ClassifiedInputs
from kbest_tui.intake.files import File
from kbest_tui.intake.inputs import Input, listed_inputs
from kbest_tui.intake.lines import line_sets
from kbest_tui.intake.native import SetReader
from kbest_tui.intake.options import Options
from kbest_tui.intake.plain import plain_sets
from kbest_tui.intake.records import records
from kbest_tui.intake.session_name import session_name
from kbest_tui.intake.summary import GIVES_AWAY, ImportSummary
from kbest_tui.intake.unclear import Maps, Unclear, explained
from kbest_tui.model.candidates import IncomingSet
from kbest_tui.model.errors import KbestError

__all__ = ["Intake", "Options", "session_name"]


class Intake:
    """The sets in some files, read as they are asked for.

    `progress` is told the bytes read and the total, which is 0 for a pipe.
    """

    def __init__(
        self, inputs: Sequence[str], options: Options, progress: Callable[[int, int], None] | None = None
    ) -> None:
        self._inputs = inputs
        self._options = options
        self._progress = progress
        self.summary = ImportSummary()
        """What has been read so far."""

    def __iter__(self) -> Iterator[IncomingSet]:
        self.summary = ImportSummary()
        given, tasks = listed_inputs(self._inputs), listed_inputs(self._options.tasks)
        with ExitStack() as files:
            self._watch([files.enter_context(closing(file)) for file, _ in (*tasks, *given)])
            try:
                yield from self._sets(given, tasks, self._options, self.summary)
            except Unclear as unclear:
                raise explained(unclear, dict(self._options.maps), partial(self._try, given, tasks)) from None

    def _try(self, given: list[Input], tasks: list[Input], maps: Maps) -> str:
        """Read everything with these maps, and say what it comes to."""
        summary = ImportSummary()
        for _ in self._sets(given, tasks, replace(self._options, maps=tuple(maps.items())), summary):
            pass
        return summary.totals

    def _sets(
        self, given: list[Input], tasks: list[Input], options: Options, summary: ImportSummary
    ) -> Iterator[IncomingSet]:
        for incoming in (_by_line if options.lines else _by_content)(given, tasks, options, summary):
            summary.add(incoming)
            yield incoming
        if not summary.sets:
            raise KbestError(f"{', '.join(self._inputs)}: no sets found. `kbest help sets` shows the format.")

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


def _by_line(
    given: list[Input], tasks: list[Input], options: Options, summary: ImportSummary
) -> Iterator[IncomingSet]:
    if options.maps:
        raise KbestError("--lines reads plain text, which has no keys for --map.")
    reader = SetReader(options, summary)
    files = [file for file, below in given if not (below and PAPERWORK.match(file.path.name))]
    for value in line_sets(files, [file for file, _ in tasks], options, summary) if files else ():
        yield reader.read(f"Line {value['id']}", value, "lines")


def _by_content(
    given: list[Input], tasks: list[Input], options: Options, summary: ImportSummary
) -> Iterator[IncomingSet]:
    inputs, reader = ClassifiedInputs(given, tasks, options, summary), SetReader(options, summary)
    references = inputs.references
    for file in inputs.native:
        if file in references:
            summary.left_out(GIVES_AWAY, file.name)
            continue
        summary.read(file.name, "kbest sets")
        for where, value in records(file):
            yield reader.read(where, value)
    if inputs.sources:
        from kbest_tui.intake.join import joined

        for where, value, origin in joined(inputs.sources, options, summary):
            yield reader.read(where, value, origin)
    for value in plain_sets(inputs.named, inputs.found, references, options, summary):
        incoming = reader.read("The files", value, "files")
        all_json = all(c.id.lower().endswith((".json", ".json.gz")) for c in incoming.set.candidates)
        if all_json and not options.fields:
            candidates = tuple(map(reader.with_fields, incoming.set.candidates))
            incoming = IncomingSet(replace(incoming.set, candidates=candidates))
        yield incoming
