"""Which words of a block to light."""

from collections.abc import Sequence
from functools import lru_cache

from kbest_tui.layout.lines import Span
from kbest_tui.layout.regions import DiffRegion
from kbest_tui.layout.sections import Passage
from kbest_tui.text.diff import changed_words

Lit = dict[tuple[int, int], Sequence[Span]]
"""By pane and line."""


def loud_lines(band: DiffRegion, pane: int) -> list[int]:
    quiet = band.sections[pane].quiet
    return [at for at in band.ranges[pane] if not (quiet and quiet(at))]


@lru_cache(maxsize=256)  # Each track of a sheet asks, and again for each width.
def lit_words(band: DiffRegion, panes: tuple[int, ...] | range) -> Lit:
    """What differs among these panes. One that has nothing here is not asked to agree."""
    lines = {pane: loud for pane in panes if (loud := loud_lines(band, pane))}
    if len(lines) < 2:
        return {}
    if len(set(map(len, lines.values()))) == 1:
        # Line against line, a word cannot be matched with its twin on another line and go unlit.
        level = [
            _lit(band, {pane: [at] for pane, at in zip(lines, row, strict=True)})
            for row in zip(*lines.values(), strict=True)
        ]
        if all(level):
            return {place: spans for lit in level for place, spans in lit.items()}
    return _lit(band, lines)


def _lit(band: DiffRegion, lines: dict[int, list[int]]) -> Lit:
    """Nothing if the texts are mostly different."""
    texts = ["\n".join(band.sections[pane].texts[at] for at in own) for pane, own in lines.items()]
    changed = changed_words(texts)
    if changed is None:
        if not band.sections[0].paired:
            return {}
        changed = [[(0, len(text))] for text in texts]  # Unlike a passage, a field is worth lighting whole.
    lit: Lit = {}
    for (pane, own), text, words in zip(lines.items(), texts, changed, strict=True):
        passage = Passage(text + "\n", [Span(*span, "lit") for span in words])
        lit.update({(pane, at): line.spans for at, line in zip(own, passage.lines(), strict=False)})
    return lit
