"""The grid of the patches' own tests, as a reviewer sees it."""

from msgspec import Struct


class GridRow(Struct, frozen=True):
    """One test that a patch adds or changes."""

    name: str
    code: str
    passes: tuple[bool | None, ...]
    """For each column, whether the test passes there. None where it does not apply."""
    splits: bool
    """Some panes pass it and some fail it."""


class TestGrid(Struct, frozen=True):
    """How each test fares on the base and on each pane. Its text is masked."""

    __test__ = False  # pytest would otherwise collect it.

    columns: tuple[str, ...]
    """The word "base", then the panes' labels."""
    rows: tuple[GridRow, ...]
    """Those that split the panes come first."""
