"""Which words of a block to highlight."""

from collections.abc import Sequence
from weakref import WeakKeyDictionary, ref

from kbest_tui.layout.lines import Span
from kbest_tui.layout.regions import DiffRegion
from kbest_tui.layout.sections import Passage, Section
from kbest_tui.text.diff import changed_words

Highlights = dict[tuple[int, int], Sequence[Span]]
"""Spans by pane and line."""

_known: WeakKeyDictionary[Section, dict[object, Highlights]] = WeakKeyDictionary()


def changed_lines(region: DiffRegion, pane: int) -> list[int]:
    """A pane's lines in a region, less those that are only context."""
    is_context = region.sections[pane].is_context
    return [at for at in region.ranges[pane] if not (is_context and is_context(at))]


def highlighted_words(region: DiffRegion, panes: tuple[int, ...] | range) -> Highlights:
    """The words that differ among these panes. A pane that has no line here is left out.

    Each scroll group asks, and again for each width, so the answer is kept for as long as the sections are.
    """
    known = _known.setdefault(region.sections[0], {})
    key = (tuple(map(ref, region.sections)), region.ranges, panes)
    if key not in known:
        known[key] = _differing_words(region, panes)
    return known[key]


def _differing_words(region: DiffRegion, panes: tuple[int, ...] | range) -> Highlights:
    lines = {pane: changed for pane in panes if (changed := changed_lines(region, pane))}
    if len(lines) < 2:
        return {}
    if len(set(map(len, lines.values()))) == 1:
        # Line against line, a word cannot be matched with its twin on another line and be missed.
        level = [
            _highlights(region, {pane: [at] for pane, at in zip(lines, row, strict=True)})
            for row in zip(*lines.values(), strict=True)
        ]
        if all(level):
            return {place: spans for highlights in level for place, spans in highlights.items()}
    return _highlights(region, lines)


def _highlights(region: DiffRegion, lines: dict[int, list[int]]) -> Highlights:
    """The differing words of these lines, given by pane. There are none if the texts are mostly different."""
    texts = ["\n".join(region.sections[pane].texts[at] for at in own) for pane, own in lines.items()]
    changed = changed_words(texts)
    if changed is None:
        if not region.sections[0].paired:
            return {}
        changed = [[(0, len(text))] for text in texts]  # Unlike a passage, a field is highlighted whole.
    highlights: Highlights = {}
    for (pane, own), text, words in zip(lines.items(), texts, changed, strict=True):
        passage = Passage(text + "\n", [Span(*span, "highlight") for span in words])
        highlights.update({(pane, at): line.spans for at, line in zip(own, passage.lines(), strict=False)})
    return highlights
