"""Finds a value in the places of the source that its quotes point at.

The value is read from the source, with what stands around the quote. So a quote that leaves out the minus
of -$500, or the first half of non-malignant, backs no more than the source does.
"""

import re
from decimal import Decimal
from functools import cached_property
from itertools import islice
from weakref import WeakKeyDictionary

from msgspec.structs import replace

from kbest_tui.model.values import Value, Values
from kbest_tui.text.matching import Haystack, Span
from kbest_tui.text.numbers import stated_powers
from kbest_tui.text.passages import Backed, Passages, Term, term_of

_MOST_PLACES = 50
"""A quote that the source repeats more often than this is read in its first places only."""
_POWERS = range(3, 13)
"""The scales that a source may state for a table, as powers of ten."""
_PLAIN_WORDS = re.compile(r"[A-Za-z]+(?: [A-Za-z]+)*")
_AFTER_A_WORD = re.compile(r"(?<=[a-z][,.:;] )|(?<=[a-z] )|\A")
_BEFORE_A_SPACE = re.compile(r"[,.:;]?(?:\s|\Z)")
_LONG_CODE = re.compile(r"(?:[A-Z]{2,4}|\+)\d[A-Z\d]{7,32}")
"""An IBAN, a tax number or a telephone number, which documents print in groups."""

_passages: WeakKeyDictionary[Haystack, dict[tuple[tuple[str, ...], bool], Passages]] = WeakKeyDictionary()
"""Rivals mostly give the same quotes, so what has been read of a source is kept while the source is."""
_stated_powers: WeakKeyDictionary[Haystack, set[int]] = WeakKeyDictionary()


class CandidateBacking:
    """Says where the source backs each value of one candidate."""

    def __init__(self, source: Haystack, values: Values) -> None:
        self._source = source
        self._values = values
        self._shared = _passages.setdefault(source, {})
        self._by_identity: dict[tuple[int, bool], Passages] = {}

    def find(self, value: Value) -> Backed | None:
        """Where one of the value's own quotes backs it. `value` is one of this candidate's `Values`."""
        if verbatim := self._verbatim(value):
            return verbatim
        if not self._passages_of(value.quotes, repeats=False):
            return None
        for repeats in (False, True):
            passages = self._passages_of(value.quotes, repeats=repeats)
            if span := passages.find(value.given) or passages.part(term_of(value.given), self._terms):
                return passages.around(span)
        return self._at_stated_scale(value) or self._in_groups(value)

    def find_in_item(self, value: Value) -> Backed | None:
        """As `find`, but of several quotes it prefers the one that names the value's list item."""
        if value.item_name and (named := self.find(replace(value, given=value.item_name))):
            passage = Passages(self._source.text, {named.passage: named.quote})
            if span := passage.find(value.given) or passage.part(term_of(value.given), self._terms):
                return passage.around(span)
        return self.find(value)

    def _verbatim(self, value: Value) -> Backed | None:
        """Where plain words stand as they are given, amid other words. Then no token need be read."""
        if len(value.quotes) != 1 or not isinstance(words := value.given, str):
            return None
        if not (_PLAIN_WORDS.fullmatch(words) and (passage := self._source.find(value.quotes[0]))):
            return None
        text = self._source.text
        start = text.find(words, *passage)
        if (
            start >= 0
            and _AFTER_A_WORD.match(text, start)
            and _BEFORE_A_SPACE.match(text, start + len(words))
        ):
            return Backed((start, start + len(words)), value.quotes[0], passage)
        return None

    def _at_stated_scale(self, value: Value) -> Backed | None:
        """Where 1,234 stands for 1234000, in a source that says that its amounts are in thousands."""
        if not isinstance(term := term_of(value.given), Decimal) or term.adjusted() < 2:
            return None
        passages = self._passages_of(value.quotes, repeats=False)
        for power in _POWERS:
            span = passages.number(term.scaleb(-power), unscaled=True)
            if span and power in _powers_stated_in(self._source):
                return passages.around(span)
        return None

    def _in_groups(self, value: Value) -> Backed | None:
        """Where "DE 123 456 789" stands for DE123456789. The value must take in the last group."""
        if not (isinstance(value.given, str) and _LONG_CODE.fullmatch(value.given)):
            return None
        spaced = re.compile(r"[^\S\n]?".join(map(re.escape, value.given)) + r"(?![^\S\n]?\d)")
        passages = self._passages_of(value.quotes, repeats=False)
        for start, end in self._places(value.quotes, repeats=False):
            found = spaced.search(self._source.text, start, end + len(" 0"))
            if found and (span := passages.find(found[0])):
                return passages.around(span)
        return None

    def _passages_of(self, quotes: tuple[str, ...], *, repeats: bool) -> Passages:
        """The first place of each quote, which nearly always will do, or else its later places."""
        key = id(quotes), repeats  # Values share one tuple of quotes, which may be too long to hash for each.
        if key not in self._by_identity:
            if (quotes, repeats) not in self._shared:
                self._shared[quotes, repeats] = Passages(self._source.text, self._places(quotes, repeats))
            self._by_identity[key] = self._shared[quotes, repeats]
        return self._by_identity[key]

    def _places(self, quotes: tuple[str, ...], repeats: bool) -> dict[Span, str]:
        if repeats:
            return {span: q for q in quotes for span in islice(self._source.places(q), 1, _MOST_PLACES)}
        return {span: quote for quote in quotes if (span := self._source.find(quote))}

    @cached_property
    def _terms(self) -> set[Term]:
        return {term_of(value.given) for value in self._values.leaves if not isinstance(value.given, bool)}


def _powers_stated_in(source: Haystack) -> set[int]:
    if source not in _stated_powers:
        _stated_powers[source] = stated_powers(source.text)
    return _stated_powers[source]
