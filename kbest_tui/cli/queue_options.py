"""The flags that choose and order the sets of a queue."""

from collections.abc import Iterator
from contextlib import contextmanager

import click

from kbest_tui.cli.options import gathered, shard_option
from kbest_tui.model.errors import Misuse
from kbest_tui.review.arrangement import Arrangement


@contextmanager
def as_usage_error() -> Iterator[None]:
    """Reports options that the library refuses as a mistake on the command line."""
    try:
        yield
    except Misuse as error:
        raise click.UsageError(str(error)) from None


def _arrangement(shard: tuple[int, int], reason: str, sort: str, shuffle: bool) -> Arrangement:
    with as_usage_error():
        return Arrangement(shard, reason, sort, shuffle)


arrangement_options = gathered(
    "arrangement",
    _arrangement,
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
