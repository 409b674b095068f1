"""Finds many needles in one long text, in time that grows with their sum and not their product."""

from array import array
from collections.abc import Iterator

_GRAM = 8
_STEP = 4
_LONG_TEXT = 50_000
_SCANS_BEFORE_INDEX = 200
"""Building the index costs about as much as this many scans of the text."""


class Search:
    """Scans the text for the first needles, and indexes it once that would have been cheaper."""

    def __init__(self, text: str) -> None:
        self._text = text
        self._searches = 0
        self._index: _GramIndex | None = None

    def positions(self, needle: str) -> Iterator[int]:
        """Where the needle starts, from left to right."""
        self._searches += 1
        if (
            self._searches > _SCANS_BEFORE_INDEX
            and len(needle) >= _GRAM + _STEP - 1
            and len(self._text) > _LONG_TEXT
        ):
            self._index = self._index or _GramIndex(self._text)
            yield from (at for at in self._index.candidates(needle) if self._text.startswith(needle, at))
            return
        at = -1
        while (at := self._text.find(needle, at + 1)) >= 0:
            yield at


class _GramIndex:
    """A hash table of the few characters at every `_STEP`th place, chained through arrays to stay small."""

    def __init__(self, text: str) -> None:
        self._size = size = len(text) // _STEP + 1
        self._last = last = array("i", [-1]) * size
        self._counts = counts = array("i", [0]) * size
        self._previous = previous = array("i")
        for number, at in enumerate(range(0, len(text), _STEP)):
            bucket = hash(text[at : at + _GRAM]) % size
            previous.append(last[bucket])
            last[bucket] = number
            counts[bucket] += 1

    def candidates(self, needle: str) -> list[int]:
        """Every place where the needle may start. For each alignment, its rarest gram is followed."""
        buckets = [hash(needle[at : at + _GRAM]) % self._size for at in range(len(needle) - _GRAM + 1)]
        found = []
        for shift in range(_STEP):
            offset = min(range(shift, len(buckets), _STEP), key=lambda at: self._counts[buckets[at]])
            number = self._last[buckets[offset]]
            while number >= 0:
                found.append(number * _STEP - offset)
                number = self._previous[number]
        return sorted(at for at in found if at >= 0)
