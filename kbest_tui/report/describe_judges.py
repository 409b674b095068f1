"""The report's table on model judges."""

from kbest_tui.report.judges import FEWEST_UNDECIDED, JudgeRecord
from kbest_tui.report.tables import MISSING, Table, percent
from kbest_tui.stats.statistics import Rate

_MEANINGS = {
    "errors": "sets with no reply that could be read",
    "flips": "the answer changed when the order changed",
    "agrees with people": "of their single votes; a flip or an error agrees with nobody",
    "kappa": "Cohen's: 1 is full agreement with people, and 0 is what chance gives",
    "people agree": "how often two people's votes on the same sets match",
}


def judges_table(judges: dict[str, JudgeRecord]) -> Table:
    """Make a table with a column for each judge, and a row for each measure that some judge has."""
    columns = [_cells(record) for record in judges.values()]
    rows = [(name, *(column[name] for column in columns)) for name in columns[0]]
    rows = [row for row in rows if any(cell != MISSING for cell in row[1:])]
    notes = []
    if any(record.withheld for record in judges.values()):
        notes.append(f"Undecided sets are held against the key only once a judge has {FEWEST_UNDECIDED}.")
    return Table(
        title="Judges",
        columns=("judge", *judges),
        rows=rows,
        notes=notes,
        legend=[(name, _MEANINGS[name]) for name, *_ in rows if name in _MEANINGS],
    )


def _cells(record: JudgeRecord) -> dict[str, str]:
    people, interval, kappa = record.with_people, MISSING, MISSING
    if people.of:
        interval = f"{people.low:.0%}–{people.high:.0%}"
    if people.kappa is not None:
        kappa = f"{people.kappa:z.2f} ({people.kappa_low:z.2f} to {people.kappa_high:z.2f})"
    return {
        "errors": _share(record.errors),
        "flips": _share(record.flips),
        "agrees with people": _share(people),
        "its 95% interval": interval,
        "kappa": kappa,
        "people agree": _share(record.between_people),
        "agrees with the key": _share(record.with_key),
    }


def _share(share: Rate) -> str:
    return f"{percent(share.rate)} of {share.of:,}" if share.of else MISSING
