"""How many rows a reviewer has to scroll through in the differences view, against the full view.

python -m tests.benchmarks.folding SESSION...
"""

import sys
from pathlib import Path
from statistics import median

from kbest_tui.layout.comparison import Comparison, ViewOptions
from kbest_tui.layout.pane_content import PaneContent
from kbest_tui.layout.scroll_groups import Viewport
from kbest_tui.review.decide import view_of
from kbest_tui.session.store import Session

PANE = 47
"""Four panes at 200 columns."""


def rows(view, name, panes):
    """The height of the tallest pane."""
    comparison = Comparison(
        PaneContent(view), view.panes, ViewOptions(tuple(pane.label for pane in panes), name)
    )
    return max(group.height(Viewport(PANE, 10**9, group.panes)) for group, _ in comparison.places.values())


def main(*folders):
    print("| session | panes | differences | full |\n|---|---|---|---|")
    for folder in map(Path, folders):
        with Session(folder, read_only=True) as session:
            views = [view_of(snapshot, "benchmark") for snapshot in session.snapshots()]
        for words, most in (("all", None), ("the first two", 2)):
            heights = (
                median(rows(v, name, v.panes[:most]) for v in views) for name in ("differences", "full")
            )
            print(f"| {folder.name} | {words} | {' | '.join(f'{height:g}' for height in heights)} |")


if __name__ == "__main__":
    main(*sys.argv[1:])
