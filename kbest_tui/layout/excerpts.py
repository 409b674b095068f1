"""The few lines of a source around what was quoted for a value."""

from collections.abc import Iterator
from itertools import islice

from kbest_tui.layout.lines import Line, Span
from kbest_tui.layout.sections import Passage
from kbest_tui.model.questions import Option
from kbest_tui.text.matching import Haystack

_MOST_PLACES = 2
_CONTEXT = 70
"""How many characters are shown on each side of a quote, at most."""

_Place = tuple[int, int]


class Excerpts:
    """Opens one source at each option's quotes, or else where the option's value stands.

    `says_when_absent` is False where verdicts are hidden, since a quote's absence would give one away.
    """

    def __init__(self, source: str, *, says_when_absent: bool) -> None:
        self._source = source
        self._haystack = Haystack(source)
        self._says_when_absent = says_when_absent

    def lines(self, option: Option) -> Iterator[Line]:
        if not self._source or not option.is_value:
            return
        # A candidate may give one list of quotes for all its values.
        quotes = [quote for quote in option.quotes if Haystack(quote).find(option.text)] or option.quotes
        places = set(filter(None, map(self._haystack.find, quotes)))
        if quotes and not places:
            if self._says_when_absent:
                yield Line(f"not in the source: “{quotes[0]}”", roles="fail")
            places = set(filter(None, [self._haystack.nearest(quotes[0])]))
        elif not quotes:
            places = set(islice(self._haystack.places(option.text), _MOST_PLACES))
        for place in sorted(places)[:_MOST_PLACES]:
            yield from self._around(place, option.text)

    def _around(self, place: _Place, value: str) -> Iterator[Line]:
        source, (start, end) = self._source, place
        first, last = self._context_start(start), self._context_end(end)
        lead = "…" if first and source[first - 1] != "\n" else ""
        text = lead + source[first:last] + ("…" if source[last : last + 1].strip("\r\n") else "")
        shift = len(lead) - first
        spans = [Span(0, start + shift, "muted"), Span(start + shift, end + shift, "quote")]
        spans.append(Span(end + shift, len(text), "muted"))
        if found := Haystack(source[start:end]).find(value):
            spans.append(Span(start + shift + found[0], start + shift + found[1], "value"))
        for number, line in enumerate(Passage(text, spans).lines(), source.count("\n", 0, first) + 1):
            if line.text.strip():
                gutter = [(f"{number:>3} │ ", "gutter faint")]
                yield line._replace(gutter=gutter, hanging=[(f"{'│ ':>6}", "gutter faint")])

    def _context_start(self, at: int) -> int:
        """The start of the line before the quote's, or of a word if that is too far back."""
        source, least = self._source, max(at - _CONTEXT, 0)
        own = source.rfind("\n", 0, at) + 1
        before = source.rfind("\n", 0, max(own - 1, 0)) + 1
        return next(
            (start for start in (before, own) if start >= least), source.find(" ", least, at) + 1 or least
        )

    def _context_end(self, at: int) -> int:
        """The end of the line after the quote's, or of a word if that is too far on."""
        source, most = f"{self._source}\n", at + _CONTEXT
        own = source.find("\n", at)
        after = max(source.find("\n", own + 1), own)
        word = source.rfind(" ", at, most)
        return next((end for end in (after, own) if end <= most), word if word >= at else most)
