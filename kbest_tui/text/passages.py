"""Reads the quoted passages of a source, and finds a number, a phrase or a date in them."""

import math
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Callable, Collection, Iterator, Mapping
from decimal import Decimal
from functools import cached_property
from itertools import accumulate
from typing import Any, NamedTuple

from kbest_tui.text.dates import dates_in, iso_parts, months_in, times_in
from kbest_tui.text.fields import spell
from kbest_tui.text.matching import Span
from kbest_tui.text.numbers import quotients, read_numeral, same_digits, splits
from kbest_tui.text.tokens import COMPARISONS, Token, tokens

_AROUND = 32
"""How many characters on each side of a quote are read with it."""
_ANCHORS = 6
"""A phrase is looked up by the rarest of this many tokens at its start."""
_MOST_STEPS = 100_000
"""Bounds the search for a long phrase in a passage that repeats its start again and again."""

Term = Decimal | str
"""What a value or a token is looked up by: a number's value, or a word's key."""


class Backed(NamedTuple):
    """Where a value stands in the source, and the quote that points there."""

    value: Span
    quote: str
    passage: Span
    """The place of the quote."""


def term_of(value: Any) -> Term:
    """The term of a value that is one number or one sign."""
    if isinstance(value, int):
        return Decimal(value)
    if isinstance(value, float) and math.isfinite(value):
        return Decimal(repr(value))
    own = tokens(value) if isinstance(value, str) and len(value) < _AROUND else []
    return _term(own[-1]) if len(own) == 1 else ""


def _term(token: Token) -> Term:
    return token.key if token.number is None or token.number.written is None else token.number.written


class Passages:
    """The tokens of some spans of a source, indexed by all that each may mean."""

    def __init__(self, source: str, quotes: Mapping[Span, str]) -> None:
        self._source = source
        self._quotes = quotes
        self._spans = sorted(quotes)
        self._reach = list(accumulate((end for _, end in self._spans), max))
        self._found: dict[str, Span | None] = {}
        self._tokens: list[Token] = []
        self._index: dict[Term, list[int]] = defaultdict(list)
        for start, end in self._spans:
            self._read(start, end)
        for at, token in enumerate(self._tokens):
            self._index[token.key].append(at)
            if token.number:
                for value in dict.fromkeys((*token.number.values, *token.number.scaled)):
                    self._index[value].append(at)
            elif token.key and self._tokens[at + 1].breaks_line:
                self._index[token.key + self._tokens[at + 2].key].append(at)

    def __bool__(self) -> bool:
        return bool(self._spans)

    def around(self, value: Span) -> Backed:
        """A found value with its quote: the first that holds it whole, or else the first that touches it."""
        at = bisect_left(self._reach, value[1])
        if at == len(self._spans) or self._spans[at][0] >= value[1]:
            at = bisect_left(self._reach, value[0] + 1)
        return Backed(value, self._quotes[self._spans[at]], self._spans[at])

    def _read(self, start: int, end: int) -> None:
        """Adds the tokens that the span touches, then one that nothing matches, which keeps spans apart."""
        offset = max(start - _AROUND, 0)
        cut_word = False
        for token in tokens(self._source[offset : end + _AROUND]):
            token.start += offset
            token.end += offset
            if token.start >= end:
                cut_word = token.joined
                break
            if token.number:
                token.number.scale_end += offset
            if token.end > start:
                self._tokens.append(token)
        self._tokens.append(Token(end, end, "", joined=cut_word))

    def find(self, value: Any) -> Span | None:
        """Where a number, a phrase or an ISO date stands whole."""
        if isinstance(value, int | float):
            return self.number(term) if isinstance(term := term_of(value), Decimal) else None
        text = spell(value)
        if text not in self._found:
            self._found[text] = self._phrase(tokens(text)) or self._date(text)
        return self._found[text]

    def number(self, value: Decimal, *, unscaled: bool = False) -> Span | None:
        """Where a number stands whole, with no comparison sign. With `unscaled`, it has no scale either."""
        for at in self._index.get(value, ()):
            token, after = self._tokens[at : at + 2]
            assert token.number
            if token.joined or token.number.comparison or (unscaled and token.number.scaled):
                continue
            if value in token.number.scaled:
                return token.start, token.number.scale_end
            if not after.joined or token.number.scaled:
                return token.start, token.end
        return None

    def part(self, value: Term, others: Collection[Term]) -> Span | None:
        """Where a value stands as part of a number whose other parts are among `others`.

        So "<5" backs 5 beside a field that holds "<", and the row "2 150" backs 150 beside a count of 2.
        """
        ways = self._parts.get(value, ())
        return next((span for rest, span in ways if all(term in others for term in rest)), None)

    @cached_property
    def _parts(self) -> dict[Term, list[tuple[list[Term], Span]]]:
        """For each part of a number, the other parts that a candidate must have with it."""
        parts: dict[Term, list[tuple[list[Term], Span]]] = defaultdict(list)
        for at, token in enumerate(self._tokens):
            if not token.number or token.joined:
                continue
            span = token.start, token.end
            if token.number.comparison:
                for value in (*token.number.values, *token.number.scaled):
                    parts[value].append(([token.number.comparison], span))
                continue
            for way in splits(token.key):
                readings = [read_numeral(digits).values for digits in way]
                for value, *_ in readings if all(readings) else ():
                    parts[value].append(([values[0] for values in readings], span))
            for value in self._ratio(at):
                parts[value].append(([], (token.start, self._tokens[at + 2].end)))
            for value, end in self._sums(at):
                parts[value].append(([], (token.start, end)))
        return parts

    def _sums(self, at: int) -> Iterator[tuple[Decimal, int]]:
        """The value of "3 crore 20 lakh" or "1 million 200 thousand" after each further term, and its end."""
        first = self._tokens[at].number
        if not (first and first.scaled):
            return
        total = previous = first.scaled[0]
        while self._tokens[at + 1].key and (number := self._tokens[at + 2].number):
            term = next(iter(number.scaled or number.values), None)
            if term is None or not 0 < term < previous or number.comparison:
                return
            total, previous, at = total + term, term, at + 2
            yield total, number.scale_end
            if not number.scaled:
                return

    def _ratio(self, at: int) -> tuple[Decimal, ...]:
        """The value of 2/5, whose parts are numbers in their own right, as those of 120/80 are."""
        keys = [token.key for token in self._tokens[max(at - 1, 0) : at + 4]]
        above, slash, below, *_ = [*keys[1 if at else 0 :], "", ""]
        if slash != "/" or keys.count("/") > 1 or not (above + below).isdecimal() or len(above + below) > 8:
            return ()
        return quotients(int(above), int(below)) if int(above) < int(below or 0) else ()

    def _date(self, value: str) -> Span | None:
        if not (parts := iso_parts(value)):
            return None
        day, time = parts
        if time and time not in self._times:
            return None
        if not day:
            return self._times[time]
        return (self._days if len(day) == len("2026-03-31") else self._months).get(day)

    @cached_property
    def _days(self) -> dict[str, Span]:
        return self._places(dates_in)

    @cached_property
    def _months(self) -> dict[str, Span]:
        return self._places(months_in)

    @cached_property
    def _times(self) -> dict[str, Span]:
        return self._places(times_in, margin=_AROUND)  # A quote may stop short of its "PM".

    def _places(self, read: Callable[[str], Iterator[tuple[str, Span]]], margin: int = 0) -> dict[str, Span]:
        """The place of all that a reader finds in the spans, given `margin` characters around each."""
        places = {}
        for start, end in self._spans:
            offset = max(start - margin, 0)
            for reading, (first, last) in read(self._source[offset : end + margin]):
                if offset + first < end and offset + last > start:
                    places[reading] = offset + first, offset + last
        return places

    def _phrase(self, wanted: list[Token]) -> Span | None:
        """Where the tokens stand in a row, starting and ending at the edges of words and numbers."""
        if not wanted:
            return None
        postings = [
            self._index.get(_term(token)) or self._index.get(token.key, []) for token in wanted[:_ANCHORS]
        ]
        rank = min(range(len(postings)), key=lambda rank: len(postings[rank]))
        for anchor in postings[rank][: _MOST_STEPS // len(wanted) + 1]:
            # Each token before the anchor may be several in the source.
            for first in range(max(anchor - 3 * rank, 0), anchor - rank + 1):
                if self._may_start(first, wanted) and (end := self._match(first, wanted)):
                    matched = self._tokens[first:end]
                    return min(token.start for token in matched), matched[-1].end
        return None

    def _may_start(self, first: int, wanted: list[Token]) -> bool:
        """Whether a value may start here: not inside a word, nor just after its comparison sign."""
        if self._tokens[first].joined:
            return False
        if len(wanted) == 1 and len(wanted[0].unit) > 1 and wanted[0].unit != self._tokens[first].unit:
            return False  # A unit on its own, as in a column's heading.
        numbers = (token.number for token in self._tokens[first : first + min(len(wanted), 2)])
        return wanted[0].key in COMPARISONS or not any(number and number.comparison for number in numbers)

    def _match(self, at: int, wanted: list[Token]) -> int | None:
        """The place after the match that starts here, if there is one."""
        for token in wanted:
            if not (at := self._step(at, token) or 0):
                return None
        last = self._tokens[at - 1]
        if last.breaks_line and wanted[-1].key == "-":  # BBB- at the end of a line.
            return at
        return None if self._tokens[at].joined and not (last.number and last.number.scaled) else at

    def _step(self, at: int, wanted: Token) -> int | None:
        """The place after the source's tokens that match this one of the value."""
        if at and self._tokens[at].key == ")" != wanted.key and self._tokens[at - 1].number:
            at += 1  # thirty (30) days
        token = self._tokens[at]
        if token.number and wanted.number:
            return self._step_number(at, wanted)
        if token.key == wanted.key:
            is_unit = token.unit and at and self._tokens[at - 1].number
            return None if is_unit and token.unit != wanted.unit else at + 1
        if (
            token.key
            and self._tokens[at + 1].breaks_line
            and token.key + self._tokens[at + 2].key == wanted.key
        ):
            return at + 3
        return None

    def _step_number(self, at: int, wanted: Token) -> int | None:
        token = self._tokens[at]
        assert token.number
        assert wanted.number
        number, value = token.number, wanted.number.written
        if token.key == wanted.key:
            return at + 1
        if value is None:
            return None
        if any(value == own and (number.by_value or same_digits(value, own)) for own in number.values):
            return at + 1
        if value not in number.scaled:
            return None
        while self._tokens[at].key and self._tokens[at].start < number.scale_end:
            at += 1
        return at
