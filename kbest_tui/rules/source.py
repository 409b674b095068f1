"""The source check: there is a quote, every quote is in the source, and each value is in its own quote."""

from msgspec.structs import replace

from kbest_tui.model.calls import with_quotes_in_place
from kbest_tui.model.candidates import Candidate
from kbest_tui.model.checks import SOURCE
from kbest_tui.model.declarations import Declarations
from kbest_tui.model.values import Value, Values, dotted, values_of
from kbest_tui.model.verdicts import RULE_VERSION, Verdict
from kbest_tui.text.backing import CandidateBacking
from kbest_tui.text.fields import needs_backing, path_text
from kbest_tui.text.matching import Haystack


def check_source(candidate: Candidate, source: Haystack, declared: Declarations) -> Verdict:
    """Holds a candidate against the source. Booleans pass here, as no quote can back one: the rule defers."""
    verdict = _verdict(values_of(with_quotes_in_place(candidate), declared), source)
    return replace(verdict, oracle=SOURCE.name, rule_version=RULE_VERSION)


def _verdict(values: Values, source: Haystack) -> Verdict:
    if not values.quotes:
        return Verdict("fail", "no quote")
    several = len(values.quotes) > 1
    for position, quote in enumerate(values.quotes, 1):
        if not source.find(quote):
            name = f"quote {position}" if several else "quote"
            return Verdict("fail", f"{name} is not in the source" if quote.strip() else f"{name} is empty")
    backing = CandidateBacking(source, values)
    unbacked = [value for value in values.leaves if needs_backing(value) and not backing.find(value)]
    if unbacked:
        paths = tuple(dict.fromkeys(dotted(value.steps) for value in unbacked))
        return Verdict("fail", _fault(unbacked[0], several=several), unbacked=paths)
    return Verdict("pass", f"{'quotes' if several else 'quote'} found in source")


def _fault(value: Value, *, several: bool) -> str:
    path = path_text(value.steps)
    if not value.quotes:
        return f"{path} has no quote"
    if len(value.quotes) > 1:
        return f"{path} is not in any quote"
    return f"{path} is not in {'its' if several else 'the'} quote"
