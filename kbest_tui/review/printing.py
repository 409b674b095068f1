"""A set as `kbest show` prints it."""

import textwrap
from collections.abc import Sequence

from kbest_tui.layout.grid import grid_lines, plain_text
from kbest_tui.layout.transcript import question_transcript, transcript
from kbest_tui.model.questions import Response
from kbest_tui.review.asking import state_after
from kbest_tui.review.decide import Job, view_of
from kbest_tui.review.item import review_item
from kbest_tui.session.snapshot import SetSnapshot
from kbest_tui.text.cells import one_line


def printed_set(snapshot: SetSnapshot, who: str, job: Job, responses: Sequence[Response]) -> str:
    """The blind view as plain text, with the question that comes after these responses, and any notes."""
    item = review_item(snapshot, view_of(snapshot, who), who, job)
    state = state_after(snapshot, item.view, who, responses)
    only = (state.standing or (state.nearest,)) if state.answers else ()
    lines = [*transcript(item.view, item.status, only=only), ""]
    if item.tests:
        lines += ["Tests", textwrap.indent(plain_text(grid_lines(item.tests)), "    "), ""]
    lines += question_transcript(state)
    if item.notes:
        lines += [*(f"Note: {one_line(str(note))}" for note in item.notes), ""]
    return "\n".join(lines)
