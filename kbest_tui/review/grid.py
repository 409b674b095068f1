"""Turns a set's stored results of cross-testing into the grid that one reviewer sees."""

from kbest_tui.blind.masker import hide
from kbest_tui.blind.view import masker_for
from kbest_tui.model.blind import BlindSet
from kbest_tui.model.grid import GridRow, TestGrid
from kbest_tui.model.outputs import BASE, PASSES
from kbest_tui.model.questions import UNKNOWN
from kbest_tui.session.snapshot import SetSnapshot


def grid_of(snapshot: SetSnapshot, view: BlindSet) -> TestGrid | None:
    """The grid in the view's labels, if any patch's tests have been run on its rivals."""
    if not any(pane.content.patch for pane in view.panes):
        return None
    tables = [table for table in snapshot.tables if table.kind == "test" and table.rows]
    if not tables:
        return None
    masker = masker_for(snapshot.set, snapshot.settings)
    keys = (BASE, *(pane.keys[0] for pane in view.panes))
    rows = []
    for table in tables:
        for row in table.rows:
            given = dict(zip(table.keys, row.given, strict=True))
            outputs = (given.get(key, UNKNOWN) for key in keys)
            passes = tuple(None if at == UNKNOWN else row.outputs[at] == PASSES for at in outputs)
            name, code = (hide(text, masker.spans(text, code=True)) for text in (row.input, row.detail))
            rows.append(GridRow(name, code, passes, splits={True, False} <= set(passes[1:])))
    rows.sort(key=lambda row: not row.splits)
    return TestGrid((BASE, *(pane.label for pane in view.panes)), tuple(rows))
