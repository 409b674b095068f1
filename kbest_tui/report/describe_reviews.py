"""The tables on how people decided."""

from collections.abc import Iterator

from kbest_tui.report.agreement import Agreement
from kbest_tui.report.audits import Audited
from kbest_tui.report.bias import Bias, Time
from kbest_tui.report.measures import Measures
from kbest_tui.report.tables import ReportRow, Table, Tone, bar, bound, out_of, percent
from kbest_tui.text.cells import counted

_FEWEST_PICKS = 10
"""With fewer picks than this, a table of positions shows only luck."""


def review_tables(m: Measures) -> Iterator[Table]:
    """Yield the tables on people's decisions, leaving out any that has nothing to say."""
    if m.review.decisions:
        yield _reviewing(m.review, m.agreement)
    biases = {f"position {place}": bias for place, bias in m.position.items()} | m.length
    if any(bias.offered >= _FEWEST_PICKS or bias.above_chance for bias in biases.values()):
        yield _biases(biases)
    if m.audit:
        yield _audit(m.audit)


def _reviewing(time: Time, agreement: Agreement | None) -> Table:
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


def _biases(biases: dict[str, Bias]) -> Table:
    def row(name: str, bias: Bias) -> ReportRow:
        share, chance = bias.picks / bias.offered, bias.by_chance / bias.offered
        drawn = bar(share, "bad" if bias.above_chance else "plain", chance)
        return name, drawn, out_of(bias.picks, bias.offered), percent(share), percent(chance)

    findings = [
        f"{name.capitalize()} took {'every pick' if bias.picks == bias.offered else 'more picks'}:"
        f" {bias.picks:,}, where chance gives {bias.by_chance:,.0f}."
        for name, bias in biases.items()
        if bias.above_chance
    ]
    return Table(
        title="Picks by position and length",
        finding="\n".join(findings) or "No position or length is picked clearly more often than by chance.",
        columns=("pane", "", "picks", "share", "chance"),
        rows=[row(name, bias) for name, bias in biases.items()],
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
    if audit.wrong_upper is None:
        verdict = "A bound on the rule's wrong-pick rate needs a finished sample. `kbest audit` carries on."
    else:
        most = f"{'under' if audit.clean else 'up to'} {bound(audit.wrong_upper)}"
        verdict = f"The rule's wrong-pick rate is {most}, at 95% confidence."
        if audit.deferred:
            notes.append("The bound counts a deferred audit as a wrong pick.")
    return Table(
        title="Audit of the rule",
        finding=f"People found {audit.wrong:,} of {counted(audit.sets, 'audited pick')} wrong.\n{verdict}",
        columns=("audit", "", "picks", "share"),
        rows=[
            (name, bar(n / audit.sets, tone), f"{n:,}", percent(n / audit.sets)) for name, n, tone in findings
        ],
        notes=notes,
    )
