"""The flags that choose and order the sets of a queue."""

import click

from kbest_tui.cli.options import gathered, shard_option
from kbest_tui.review.arrangement import Arrangement

arrangement_options = gathered(
    "arrangement",
    Arrangement,
    shard_option,
    click.option("--reason", default="", metavar="R", help="Only the sets deferred for this reason."),
    click.option(
        "--sort",
        default="",
        metavar="meta.PATH",
        help="Order by this field. A - before it reverses the order.",
    ),
    click.option("--shuffle", is_flag=True, help="Take the sets in a random order."),
)


def _share(_context: click.Context, _option: click.Parameter, typed: str | None) -> float | None:
    if typed is None:
        return None
    text = typed.strip().replace(",", ".")
    try:
        return round(float(text[:-1]) / 100, 10) if text.endswith("%") else float(text)
    except ValueError:
        raise click.BadParameter("write a percentage or a share, as in 5% or 0.05.") from None


max_error_option = click.option(
    "--max-error",
    metavar="PERCENT",
    callback=_share,
    help="Review a sample, until the other sets can be picked unseen with at most this share wrong.",
)
