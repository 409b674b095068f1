"""Finds a quote in a source, and says where it lies in the original."""

import re
from bisect import bisect_right
from collections.abc import Iterator
from functools import cache, cached_property, lru_cache
from itertools import accumulate, islice

from kbest_tui.text.characters import COMBINING, UNSPACED, folded, regular, skeleton
from kbest_tui.text.search import Search

Span = tuple[int, int]

_BLOCK = 64
"""The source's skeleton is mapped back to the source in blocks of this many characters."""
_ASCII_LENGTHS = bytes(len(skeleton(chr(code))) for code in range(128)).ljust(256, b"\0")
_MOST_TRIES = 10_000
"""A quote of a letter or two is looked for in no more places than this."""
_WRAPPING = "\"'“”„‘’«»「」.。… \t\r\n"
_LEAST_LIKENESS = 60
# Fuzzy alignment is worse than linear, so it is given only this much of a needle and of a text.
_ALIGNED_NEEDLE = 500
_ALIGNED_TEXT = 8_000
# In a long source, the stretch to align with is found by looking up short pieces of the quote.
_PIECE = 12
_MOST_PIECES = 12
_MOST_HITS = 20

# Space, a hyphen within a word, and a comma between digits. One class first lets the search skip ahead.
_UNCOUNTED = re.compile(r"[-,\s](?:(?<=\s)\s*|(?<=[^\W\d_]-)\s*(?=[^\W\d_])|(?<=\d,)(?=\d{3}))")
_LETTER = rf"[^\W\d_{UNSPACED}]"
_INSIDE_A_WORD = rf"(?<={_LETTER}|[{COMBINING}]){_LETTER}|(?<=\d)\.?\d|(?<=\d\.)\d|(?<=\S)[{COMBINING}]"


class Haystack:
    """A source to look for quotes in. Case, spacing, ligatures, soft hyphens and broken words are folded."""

    def __init__(self, text: str) -> None:
        self.text = text
        self._found: dict[str, Span | None] = {}
        self._nearest: dict[str, Span | None] = {}

    def find(self, quote: str) -> Span | None:
        """The first place of the quote. A blank quote has none."""
        if quote not in self._found:
            self._found[quote] = next(self.places(quote), None)
        return self._found[quote]

    def places(self, quote: str) -> Iterator[Span]:
        """Each place of the quote that starts and ends at the edge of a word or a number.

        If it has none, the quotation marks, dots and closing full stop around it are taken as the model's.
        """
        letters = skeleton(quote)
        if letters and next(self._skeleton[0].positions(letters), None) is None:
            return
        found = False
        for span in self._places_as_written(quote.strip(), letters):
            found = True
            yield span
        if not found and (bare := quote.strip(_WRAPPING)) != quote.strip():
            yield from self._places_as_written(bare, letters)

    def _places_as_written(self, quote: str, letters: str) -> Iterator[Span]:
        for start, end in islice(self._rough_places(quote, letters), _MOST_TRIES):
            passage, inside = self.text[start:end], _inside_a_word().match
            is_alike = passage == quote or _plain(passage) == _plain(quote)
            if is_alike and not (inside(self.text, start) or inside(self.text, end)):
                yield start, end

    def _rough_places(self, quote: str, letters: str) -> Iterator[Span]:
        """Places with the quote's skeleton, `letters`, widened by the marks that the quote has around it."""
        if not letters:
            if _plain(quote):
                yield from (at.span() for at in re.finditer(re.escape(regular(quote)), regular(self.text)))
            return
        for at in self._skeleton[0].positions(letters):
            before, after = _edge_marks(quote)
            start, end = self._offset(at), self._offset(at + len(letters) - 1) + 1
            lead = _covering(self.text[max(start - before - _BLOCK, 0) : start][::-1], before)
            own = _edge_marks(self.text[end - 1])[1]
            yield start - lead, end + _covering(self.text[end : end + after + _BLOCK], after - own)

    def _offset(self, at: int) -> int:
        """The place in the source of the character at this place in its skeleton."""
        starts = self._skeleton[1]
        number = bisect_right(starts, at) - 1
        block = self.text[number * _BLOCK : (number + 1) * _BLOCK]
        lengths = (
            block.encode().translate(_ASCII_LENGTHS) if block.isascii() else map(len, map(skeleton, block))
        )
        return number * _BLOCK + bisect_right(list(accumulate(lengths)), at - starts[number])

    @cached_property
    def _skeleton(self) -> tuple[Search, list[int]]:
        blocks = [skeleton(self.text[at : at + _BLOCK]) for at in range(0, len(self.text), _BLOCK)]
        return Search("".join(blocks)), list(accumulate(map(len, blocks), initial=0))

    def nearest(self, quote: str) -> Span | None:
        """The most alike passage, in whole words. It is only for showing: "remove" is much like "replace"."""
        quote = quote.strip()
        if (exact := self.find(quote)) or not quote:
            return exact
        if quote not in self._nearest:
            self._nearest[quote] = self._aligned(quote)
        return self._nearest[quote]

    def _aligned(self, quote: str) -> Span | None:
        from rapidfuzz.fuzz import partial_ratio_alignment

        head = _lower(quote[:_ALIGNED_NEEDLE])
        offset = self._likeliest_stretch(head)
        stretch = _lower(self.text[offset : offset + _ALIGNED_TEXT])
        found = partial_ratio_alignment(head, stretch, score_cutoff=_LEAST_LIKENESS)
        if found is None:
            return None
        return self._whole_words(offset + found.dest_start, offset + found.dest_end + len(quote) - len(head))

    def _likeliest_stretch(self, quote: str) -> int:
        """The start of the stretch of the source that holds most pieces of the quote."""
        if len(self.text) <= _ALIGNED_TEXT:
            return 0
        search, letters = self._skeleton[0], skeleton(quote)
        pieces = [letters[at : at + _PIECE] for at in range(0, len(letters), _PIECE)]
        hits = [at for piece in pieces[:_MOST_PIECES] for at in islice(search.positions(piece), _MOST_HITS)]
        if not hits:
            return 0
        hits.sort()
        _, densest = max((bisect_right(hits, at + len(letters)) - rank, at) for rank, at in enumerate(hits))
        return max(self._offset(densest) - _ALIGNED_TEXT // 2, 0)

    def _whole_words(self, start: int, end: int) -> Span | None:
        passage = self.text[start:end]
        if not passage.strip():
            return None
        start, end = start + len(passage) - len(passage.lstrip()), start + len(passage.rstrip())
        inside = _inside_a_word()
        while start and inside.match(self.text, start):
            start -= 1
        while inside.match(self.text, end):
            end += 1
        return start, end


@cache
def _inside_a_word() -> re.Pattern[str]:
    return re.compile(_INSIDE_A_WORD)


@lru_cache(maxsize=8)
def _plain(text: str) -> str:
    """The form in which a quote is compared. Values are read from the source, so it can be lenient."""
    return _UNCOUNTED.sub("", folded(text))


@lru_cache(maxsize=8)
def _edge_marks(text: str) -> tuple[int, int]:
    """How many marks stand before the first letter or digit of a text, and how many after the last."""
    plain = _plain(text)
    letters = skeleton(plain)
    return plain.find(letters[0]), len(plain) - 1 - plain.rfind(letters[-1])


def _covering(text: str, marks: int) -> int:
    """The length of the start of the text that holds this many marks."""
    length = 0
    while marks > 0 and length < len(text):
        marks -= len(_plain(text[length]))
        length += 1
    return length


def _lower(text: str) -> str:
    """The text in lower case, with every offset kept: İ is the one letter that would grow."""
    return text.replace("İ", "i").lower()
