"""What intake understood, told in a way that keeps a review blind."""

from collections import Counter

from kbest_tui.model.candidates import IncomingSet
from kbest_tui.text.cells import counted

_MAX_NAMES = 12
_MAX_REMEMBERED = 1_000


def listed(names: list[str]) -> str:
    more = len(names) - _MAX_NAMES
    return ", ".join(names[:_MAX_NAMES]) + (f" and {more:,} more" if more > 0 else "")


class ImportSummary:
    def __init__(self) -> None:
        self.sets = 0
        self._sizes: Counter[int] = Counter()
        self._authors: dict[str, int] = {}
        self._blank = self._labelled = 0
        self._formats: dict[str, list[str]] = {}
        self._tallies: Counter[tuple[str, str]] = Counter()
        self._names: dict[tuple[str, bool], dict[str, None]] = {}

    def read(self, file: str, description: str) -> None:
        self._formats.setdefault(description, []).append(file)

    def tally(self, noun: str, remark: str, number: int = 1) -> None:
        """Reads as "3 {noun}s: {remark}"."""
        if number:
            self._tallies[noun, remark] += number

    def name(self, heading: str, name: str, *, private: bool = False) -> None:
        """Lists a name under a heading. A private one might be an author, so it is only counted."""
        names = self._names.setdefault((heading, private), {})
        if len(names) < _MAX_REMEMBERED:
            names[name[:200]] = None

    def add(self, arrival: IncomingSet) -> None:
        candidates = arrival.set.candidates
        self.sets += 1
        self._sizes[len(candidates)] += 1
        self._labelled += len(arrival.correct) - arrival.correct.count(None)
        authors = self._authors
        for candidate in candidates:
            original = candidate.text or candidate.patch
            self._blank += original.isspace() if original else not candidate.fields
            if (seen := authors.get(candidate.author, 0)) or len(authors) < _MAX_REMEMBERED:
                authors[candidate.author] = seen + 1

    def lines(self, full: bool) -> list[str]:
        lines = [
            f"Read {listed(files) if full else counted(len(files), 'file')} as {description}."
            for description, files in self._formats.items()
        ]
        lines.append(self._totals())
        authors = [author for author in self._authors if author]
        if full and authors:
            lines.append(f"Authors: {listed([f'{name} ({self._authors[name]:,})' for name in authors])}.")
        if self._labelled:
            lines.append(
                f"{counted(self._labelled, 'label')} went to the answer key, which only reports read."
            )
        if self._blank:
            lines.append(f"{counted(self._blank, 'blank output')}: kept.")
        lines += [f"{counted(number, noun)}: {remark}." for (noun, remark), number in self._tallies.items()]
        for (heading, private), names in self._names.items():
            shown = [name for name in names if full or not (private or _mentions(name, authors))]
            if hidden := len(names) - len(shown):
                shown.append(f"{hidden:,}{' more' if shown else ''} (see --dry-run)")
            lines.append(f"{heading}: {listed(shown)}.")
        return lines

    def _totals(self) -> str:
        total = sum(size * sets for size, sets in self._sizes.items())
        fewest, most = min(self._sizes, default=0), max(self._sizes, default=0)
        each = f"{fewest:,}" if fewest == most else f"{fewest:,} to {most:,}"
        totals = f"{counted(self.sets, 'set')}, {counted(total, 'candidate')}"
        return f"{totals} ({each} a set)." if self.sets > 1 else f"{totals}."


def _mentions(name: str, authors: list[str]) -> bool:
    name = name.casefold()
    return any(
        name == author or (len(author) > 2 and author in name) for author in map(str.casefold, authors)
    )
