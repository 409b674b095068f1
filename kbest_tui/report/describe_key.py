"""The tables that need an answer key."""

from collections.abc import Iterator

from kbest_tui.report.accuracy import PassAt, Score
from kbest_tui.report.key import KeyUse
from kbest_tui.report.measures import Labelled, Measures
from kbest_tui.report.strategies import WAYS
from kbest_tui.report.tables import GLYPHS, Bar, ReportRow, Table, bar, bound, out_of, percent
from kbest_tui.text.cells import counted

_TITLE = "Against the answer key"
_LACKS = {"score": "scores", "check": "verdicts", "check-then-score": "verdicts", "final": "decision"}


def key_tables(m: Measures, key: KeyUse | None) -> Iterator[Table]:
    """Yield the tables that hold the ways of choosing against the key, if there is one."""
    if m.labelled is None:
        return
    coverage = list(_coverage_notes(m.labelled, key))
    if m.rules is None or m.any_correct is None:
        yield Table(title=_TITLE, finding="No set can be scored.", notes=coverage)
        return
    sets = m.labelled.fully
    shown = {way: score for way, score in m.rules.items() if score.idle < sets}
    if "score" not in shown:
        shown.pop("check-then-score", None)
    final = m.rules["final"]
    finding = f"A right candidate is there in {m.any_correct:,} of {counted(sets, 'set')}."
    if "final" in shown:
        finding += f" This session picked one in {final.right:,}."
    yield Table(
        title=_TITLE,
        finding=finding,
        columns=("way of choosing", "", "right", "wrong", "deferred", "missed"),
        rows=[_counts(way, score, sets) for way, score in shown.items()],
        highlight="final",
        notes=[*coverage, *_idle_notes(shown)],
        legend=[
            *((way, WAYS[way]) for way in shown),
            ("missed", "a right candidate was there and was not picked"),
            ("bars", f"{GLYPHS['good']} right   {GLYPHS['bad']} wrong   {GLYPHS['rest']} deferred"),
        ],
    )
    yield _costs(shown, m.any_correct / sets, m.automatic)
    if m.pass_at_k and len(m.pass_at_k) > 1:
        yield _pass_at_k(m.pass_at_k)


def _coverage_notes(labelled: Labelled, key: KeyUse | None) -> Iterator[str]:
    """Yield notes on how much of the key matched, and on the sets that it leaves out."""
    if key:
        yield f"{out_of(key.matched, key.labels)} labels in the key match a candidate."
    left_out = {"only some labels": labelled.partly, "no labels": labelled.not_at_all}
    if gaps := [f"{counted(sets, 'set')} with {lack}" for lack, sets in left_out.items() if sets]:
        yield f"A set is scored only if all its candidates are labelled. Left out: {' and '.join(gaps)}."


def _idle_notes(shown: dict[str, Score]) -> Iterator[str]:
    """Yield a note for each way that had nothing to go on in some sets."""
    for lack in dict.fromkeys(_LACKS.values()):
        ways = [way for way in shown if _LACKS.get(way) == lack]
        if ways and (idle := shown[ways[0]].idle):
            yield f"Counted as deferred by {' and '.join(ways)}: {counted(idle, 'set')} with no {lack}."


def _counts(way: str, s: Score, sets: int) -> ReportRow:
    shares = Bar(((s.right / sets, "good"), (s.wrong / sets, "bad"), (s.deferred / sets, "rest")))
    return way, shares, *(f"{count:,}" for count in (s.right, s.wrong, s.deferred, s.missed))


def _costs(shown: dict[str, Score], any_correct: float, automatic: Score | None) -> Table:
    finding = ""
    if automatic and (picks := automatic.right + automatic.wrong):
        finding = (
            f"Wrong automatic picks: {out_of(automatic.wrong, picks)}."
            f" The true rate is at most {bound(automatic.wrong_upper)}."
        )
    return Table(
        title="What each way leaves, and what it risks",
        finding=finding,
        columns=(
            "way of choosing",
            "any\ncorrect",
            "selected\ncorrect",
            "gap",
            "wrong\npicks",
            "true rate\nat most",
        ),
        rows=[
            (
                way,
                *map(percent, (any_correct, s.selected_correct, s.gap)),
                out_of(s.wrong, s.right + s.wrong),
                bound(None if way == "key" else s.wrong_upper),
            )
            for way, s in shown.items()
        ],
        highlight="final",
        legend=[
            ("gap", "the share of sets lost by choosing, not by generating"),
            ("true rate", "the share of wrong picks on more sets like these, at 95% confidence"),
        ],
    )


def _pass_at_k(rows: list[PassAt]) -> Table:
    first, last = rows[0], rows[-1]
    notes = []
    if last.sets < first.sets:
        notes.append("Each row is over the sets with that many candidates, so rows differ in their sets.")
        last = [row for row in rows if row.sets == first.sets][-1]
    finding = f"One sample is right {percent(first.rate)} of the time"
    return Table(
        title="What another sample buys",
        finding=finding
        + (f"; {last.k:,} hold a right one {percent(last.rate)} of the time." if last.k > 1 else "."),
        columns=("samples", "", "pass@k", "sets"),
        rows=[(f"k = {row.k:,}", bar(row.rate), percent(row.rate), f"{row.sets:,}") for row in rows],
        notes=notes,
        legend=[("pass@k", "the chance that k candidates, drawn at random, hold a right one")],
    )
