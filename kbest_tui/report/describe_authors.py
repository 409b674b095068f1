"""The report's tables on authors: their ranking, and each pair's results."""

from collections.abc import Iterator

from kbest_tui.report.authors import Author, Authors
from kbest_tui.report.tables import GLYPHS, Bar, ReportRow, Table
from kbest_tui.stats.votes import Pair
from kbest_tui.text.cells import counted

_TITLE = "Who won"
_MOST_NAMED = 4
"""More authors than this are counted in a sentence, not listed."""
_MOST_PAIRS = 45
"""More pairs than this are cut down to those among the strongest authors."""
_VOTERS = {
    "person": "by people",
    "judge": "by judges",
    "rule": "by the checks",
    "agree": "by --agree",
    "unseen": "picked unseen",
}


def author_tables(authors: Authors) -> Iterator[Table]:
    """Yield the ranking, and then the table of pairs."""
    if not authors.ranking:
        finding = "There is no vote yet between two named authors."
        yield Table(title=_TITLE, finding=finding, notes=_uneven_notes(authors))
        return
    yield _ranking(authors)
    if authors.pairs:
        yield _pairs(authors)


def _ranking(authors: Authors) -> Table:
    lowest = min(author.strength_low for author in authors.ranking)
    span = max(author.strength_high for author in authors.ranking) - lowest
    is_timed = any(author.seconds is not None for author in authors.ranking)

    def row(one: Author) -> ReportRow:
        start, width = (one.strength_low - lowest) / span, (one.strength_high - one.strength_low) / span
        drawn = Bar(((start, "rest"), (width, "span")), (one.strength - lowest) / span)
        strength = f"{one.strength:+z.2f} ±{one.strength_high - one.strength:.2f}"
        counts = [f"{count:,}" for count in (one.wins, one.ties, one.losses)]
        if is_timed:
            counts.append("" if one.seconds is None else f"{one.seconds:,.0f} s")
        return one.author, drawn, strength, *counts

    columns = ("author", "", "strength", "wins", "ties", "losses")
    voters = ", ".join(f"{votes:,} {_VOTERS[voter]}" for voter, votes in authors.by.items())
    basis = f"From {counted(authors.votes, 'vote')} on {counted(authors.sets, 'set')}"
    return Table(
        title=_TITLE,
        finding=_verdict(authors),
        columns=(*columns, "median try") if is_timed else columns,
        rows=[row(author) for author in authors.ranking],
        highlight=authors.leader or "",
        legend=[
            ("strength", "Bradley-Terry, in log-odds: a gap of 0.4 wins 60% of votes, and 1.1 wins 75%"),
            ("━│━", "the strength, in its 95% interval"),
        ],
        notes=[f"{basis}: {voters}." if voters else f"{basis}.", *_uneven_notes(authors)],
    )


def _uneven_notes(authors: Authors) -> list[str]:
    if not authors.uneven_sets:
        return []
    return [
        f"In {counted(authors.uneven_sets, 'set')}, one author has more candidates than another. A vote"
        " compares only authors with equally many. `kbest review --until-ranked` shows equally many of each."
    ]


def _verdict(authors: Authors) -> str:
    if authors.leader:
        return f"{authors.leader} is the best, at 95% confidence."
    verdict = f"The lead is too close to call: {_listed(authors.contenders)} may each be the best."
    if authors.unranked:
        verdict += f"\nThere is no vote yet on {_listed(authors.unranked)}."
    if len(authors.groups) == 1:
        return verdict
    groups = "; ".join(map(_listed, authors.groups[:_MOST_NAMED]))
    return (
        f"{verdict}\nThe authors fall into {len(authors.groups):,} groups that have not met, directly or"
        f" through others, so strengths compare only within a group: {groups}."
    )


def _listed(names: list[str]) -> str:
    if len(names) > _MOST_NAMED:
        return f"{', '.join(names[: _MOST_NAMED - 1])} and {len(names) - _MOST_NAMED + 1:,} others"
    *first, last = names
    return f"{', '.join(first)} and {last}" if first else last


def _pairs(authors: Authors) -> Table:
    def row(pair: Pair) -> ReportRow:
        counts = pair.wins, pair.ties, pair.losses
        wins, ties, losses = (count / pair.votes for count in counts)
        drawn = Bar(((wins, "good"), (ties, "rest"), (losses, "bad")))
        return f"{pair.a} vs {pair.b}", drawn, *(f"{count:,}" for count in counts)

    pairs, notes = authors.pairs, []
    if len(pairs) > _MOST_PAIRS:
        place = {one.author: place for place, one in enumerate(authors.ranking)}
        strongest = set(sorted(pairs, key=lambda pair: place[pair.b])[:_MOST_PAIRS])
        pairs = [pair for pair in pairs if pair in strongest]
        notes.append(
            f"These are the {_MOST_PAIRS} strongest of {len(authors.pairs):,} pairs. --json has all."
        )
    return Table(
        title="Head to head",
        columns=("pair", "", "wins", "ties", "losses"),
        rows=[row(pair) for pair in pairs],
        legend=[
            ("bars", f"the first author {GLYPHS['good']} won   {GLYPHS['rest']} tied   {GLYPHS['bad']} lost")
        ],
        notes=notes,
    )
