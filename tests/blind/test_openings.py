"""The quick search for introductions finds every place that the pattern does."""

from hypothesis import given
from hypothesis import strategies as st

from kbest_tui.blind import phrases
from kbest_tui.blind.introductions import _opening_places, _openings
from kbest_tui.blind.normalise import readings

OPENINGS = [phrases.I_AM, phrases.I_WAS, phrases.MY_MAKERS, phrases.WORK_CREDIT, phrases.AS]


@given(
    st.lists(st.one_of([st.from_regex(words, fullmatch=True) for words in OPENINGS]), min_size=8, max_size=12)
)
def test_no_opening_is_passed_over(openings):
    for opening in openings:
        reading = readings(f"Well, {opening} Zorp.")[0]
        expected = [found.start() for found in _openings().finditer(f" {reading.lower}")]
        assert sorted(_opening_places(reading)) == expected != []
