"""The tables on people, judges and authors."""

from collections.abc import Iterator

from kbest_tui.report.agreement import Agreement, Audited
from kbest_tui.report.authors import Author, Authors
from kbest_tui.report.bias import Bias, Time
from kbest_tui.report.judges import CROWD, Record
from kbest_tui.report.measures import Measures
from kbest_tui.report.tables import MISSING, Bar, ReportRow, Table, Tone, bar, bound, out_of, percent
from kbest_tui.stats.statistics import Rate
from kbest_tui.text.cells import counted

_NAMED = 4
"""More tied authors than this are counted, not listed."""


def review_tables(m: Measures) -> Iterator[Table]:
    yield _reviewing(m.review, m.agreement)
    if m.position:
        yield _leans({f"position {place}": lean for place, lean in m.position.items()} | m.length)
    if m.audit:
        yield _audit(m.audit)
    if m.judges:
        yield _judges(m.judges)
    if m.authors:
        yield _authors(m.authors)


def _reviewing(time: Time, agreement: Agreement | None) -> Table:
    if not time.decisions:
        return Table(title="Review", finding="No person has decided a set yet.")
    finding = f"People made {counted(time.decisions, 'decision')}"
    if time.median_seconds is not None:
        finding += f" in {_duration(time.seconds)}; the median took {_duration(time.median_seconds)}"
    finding += "."
    notes, legend = [], []
    if untimed := time.decisions - time.timed:
        notes.append(f"Not timed: {counted(untimed, 'decision')} typed ahead or given on the command line.")
    if agreement:
        finding += f"\nReviewers agree on {agreement.unanimous:,} of {counted(agreement.sets, 'shared set')}."
        if agreement.alpha is None:
            notes.append("Krippendorff's alpha is undefined while every opinion is the same.")
        else:
            finding += f" Krippendorff's alpha is {agreement.alpha:.3f}."
            legend.append(("alpha", "1 is full agreement, 0 is what chance gives; 0.8 is commonly asked for"))
    return Table(title="Review", finding=finding, notes=notes, legend=legend)


def _duration(seconds: float) -> str:
    if seconds < 90:
        return f"{seconds:.1f} s"
    return f"{seconds / 60:.0f} min" if seconds < 90 * 60 else f"{seconds / 3600:,.1f} h"


def _leans(leans: dict[str, Bias]) -> Table:
    def row(name: str, lean: Bias) -> ReportRow:
        share, chance = lean.picks / lean.offered, lean.by_chance / lean.offered
        drawn = bar(share, "bad" if lean.above_chance else "plain", chance)
        return name, drawn, out_of(lean.picks, lean.offered), percent(share), percent(chance)

    findings = [
        f"{name.capitalize()} took {'every pick' if lean.picks == lean.offered else 'more picks'}:"
        f" {lean.picks:,}, where chance gives {lean.by_chance:,.0f}."
        for name, lean in leans.items()
        if lean.above_chance
    ]
    return Table(
        title="Picks by position and length",
        finding="\n".join(findings) or "No position or length is picked clearly more often than by chance.",
        columns=("pane", "", "picks", "share", "chance"),
        rows=[row(name, lean) for name, lean in leans.items()],
        legend=[("│ chance", "what picking at random among the same panes would give")],
    )


def _audit(audit: Audited) -> Table:
    stale = f"Left out: {counted(audit.stale, 'audited pick')} that the rule no longer makes."
    notes = [stale] if audit.stale else []
    if not audit.sets:
        return Table(title="Audit of the rule", notes=notes)
    findings: list[tuple[str, int, Tone]] = [
        ("clean", audit.clean, "good"),
        ("wrong", audit.wrong, "bad"),
        ("deferred", audit.deferred, "doubt"),
    ]
    return Table(
        title="Audit of the rule",
        finding=f"People found {audit.wrong:,} of {counted(audit.sets, 'audited pick')} wrong.\n"
        f"The rule's wrong-pick rate is {'under' if audit.clean else 'up to'} {bound(audit.wrong_upper)},"
        " at 95% confidence.",
        columns=("audit", "", "picks", "share"),
        rows=[
            (name, bar(n / audit.sets, tone), f"{n:,}", percent(n / audit.sets)) for name, n, tone in findings
        ],
        notes=notes + ["The bound counts a deferred audit as a wrong pick."] * bool(audit.deferred),
    )


def _judges(judges: dict[str, Record]) -> Table:
    def cell(share: Rate) -> str:
        return f"{percent(share.rate)} of {share.of:,}" if share.of else MISSING

    withheld = f"Undecided sets are held against the key only once a judge has {CROWD} of them."
    return Table(
        title="Judges",
        columns=("judge", "errors", "flips", "agrees with\npeople", "agrees with\nthe key"),
        rows=[
            (name, *map(cell, (r.errors, r.flips, r.with_people, r.with_key))) for name, r in judges.items()
        ],
        notes=[withheld] * any(record.withheld for record in judges.values()),
        legend=[
            ("errors", "sets with no reply that could be read"),
            ("flips", "the answer changed when the order was reversed"),
            ("agrees", "counted where the judge named a winner, or said that none is right"),
        ],
    )


def _authors(authors: Authors) -> Table:
    def row(a: Author) -> ReportRow:
        drawn = Bar(((a.low, "rest"), (a.high - a.low, "span")), a.rate)
        return a.author, drawn, out_of(a.wins, a.appearances), percent(a.rate), f"{a.low:.0%}–{a.high:.0%}"

    if not authors.ranking:
        return Table(title="Who won", finding="No set with a named author has a winner or is marked none.")
    close = authors.too_close_to_call
    if authors.leader:
        finding = f"{authors.leader} won most often, by a clear margin."
    elif close:
        among = ", ".join(close) if len(close) <= _NAMED else f"{len(close)} authors"
        finding = f"The lead is too close to call: {among}."
    else:
        finding = "Only one author has appeared."
    return Table(
        title="Who won",
        finding=finding,
        columns=("author", "", "wins", "rate", "interval"),
        rows=[row(author) for author in authors.ranking],
        highlight=authors.leader or "",
        legend=[
            ("wins", "in the decided sets it was in; all who gave the winning answer win"),
            ("━│━", "its rate, in the interval that holds the true one at 95% confidence"),
        ],
    )
