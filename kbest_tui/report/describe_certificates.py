"""The report's table on unseen picks."""

from collections.abc import Sequence

from kbest_tui.report.certificates import Certified
from kbest_tui.report.tables import MISSING, Table, out_of, percent
from kbest_tui.review.settle.wording import percentage
from kbest_tui.text.cells import counted


def certificates_table(certificates: Sequence[Certified]) -> Table:
    """A row for each batch, with a column for the key's count if there is one."""
    picks = counted(sum(one.picks for one in certificates), "set")
    finding = f"Picked unseen: {picks}. At 95% confidence, the reviewer would reject no more than each limit."
    columns = ["batch", "unseen\npicks", "limit", "at most\nwrong", "sample", "errors in\nthe sample"]
    rows = [
        [
            str(number),
            f"{c.picks:,}",
            percentage(c.max_error),
            f"{c.most_wrong:,}",
            f"{c.sample:,}",
            f"{c.errors:,}",
        ]
        for number, c in enumerate(certificates, 1)
    ]
    if any(one.labelled for one in certificates):
        broken = [str(number) for number, one in enumerate(certificates, 1) if one.within_limit is False]
        if broken:
            finding += f"\nBy the key, the limit is exceeded in batch {', '.join(broken)}."
        else:
            finding += "\nBy the key, the promise holds."
        columns.append("wrong by\nthe key")
        for row, one in zip(rows, certificates, strict=True):
            row.append(
                f"{out_of(one.wrong, one.labelled)}, {percent(one.wrong_rate)}" if one.labelled else MISSING
            )
    return Table(
        title="Unseen picks",
        finding=finding,
        columns=columns,
        rows=rows,
        legend=[
            ("unseen picks", "as they were made, with any that a person or a check has since replaced"),
            ("errors", "the reviewer picked another answer or none, deferred, or skipped"),
        ],
    )
