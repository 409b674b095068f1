"""What several texts have in common. None of them is the reference, and their order changes nothing."""

import re
import sys
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise

from diff_match_patch import diff_match_patch

from kbest_tui.text.characters import UNSPACED

Span = tuple[int, int]
_Match = tuple[int, int, int]

_SHORT = 160
"""Up to this many items, diff-match-patch is done before rapidfuzz could be imported."""
_WINDOW = 4_000
"""Longer runs are aligned a window at a time, which keeps time linear and lets other threads in."""
_ALIKE = 0.5
"""The share of a text that must be common before it helps to highlight the rest."""
_FEW = 6
"""Texts of up to this many words are highlighted however little they share."""

# Where a script has no spaces, each character counts as a word.
_WORD = rf"\d+(?:[.,]\d+)*|[^\W{UNSPACED}]+|\S"
_SPACE_OR_WORD = r"[^\S\n]+|\S+"
"""For texts that differ in nothing but their spaces."""


def common(sequences: Sequence[Sequence[str]]) -> list[list[int]]:
    """For each sequence, where it holds one long subsequence that all of them share."""
    shared = sorted(set(sequences[0]).intersection(*sequences[1:]))
    codes = {item: chr(code) for code, item in enumerate(shared[: sys.maxunicode])}
    kept = [[at for at, item in enumerate(sequence) if item in codes] for sequence in sequences]
    coded = [
        "".join([codes[sequence[at]] for at in places])
        for sequence, places in zip(sequences, kept, strict=True)
    ]

    core, *others = sorted(set(coded))
    found = {core: list(range(len(core)))}
    for other in others:
        matches = list(_matches(core, other))
        found = {
            text: [at for i, _, n in matches for at in places[i : i + n]] for text, places in found.items()
        }
        found[other] = [at for _, j, n in matches for at in range(j, j + n)]
        core = "".join(core[i : i + n] for i, _, n in matches)
    return [[places[at] for at in found[text]] for places, text in zip(kept, coded, strict=True)]


def changed_words(texts: Sequence[str], *, fold_case: bool = False) -> list[list[Span]] | None:
    """For each text, the words that are not common to all. None if the texts are mostly different."""
    pattern = re.compile(_WORD)  # Not on import, as its wide class would slow every launch.
    words = [pattern.findall(text) for text in texts]
    if words.count(words[0]) == len(words) and not fold_case:
        pattern = re.compile(_SPACE_OR_WORD)
        words = [pattern.findall(text) for text in texts]
    keys = [[word.casefold() for word in each] for each in words] if fold_case else words
    longest = max(map(len, keys))
    if longest > _SHORT and not _alike(keys):
        return None
    same = common(keys)
    mean = sum(map(_weight, words)) / len(words)
    if longest > _FEW and _weight(words[0][at] for at in same[0]) < _ALIKE * mean:
        return None
    return [_rest(pattern, text, set(places)) for text, places in zip(texts, same, strict=True)]


def _weight(words: Iterable[str]) -> int:
    """The length of these words together. Punctuation matches by chance, so it counts for nothing."""
    return sum(len(word) for word in words if len(word) > 1 or word.isalnum())


def _alike(words: Sequence[Sequence[str]]) -> bool:
    """Whether the texts share enough pairs of words. Any two texts in one language share single ones."""
    first, *others = (Counter(pairwise(each)) for each in words)
    for pairs in others:
        first &= pairs
    return first.total() >= _ALIKE / 2 * min(map(len, words))


def _rest(pattern: re.Pattern[str], text: str, same: set[int]) -> list[Span]:
    spans: list[Span] = []
    for at, word in enumerate(pattern.finditer(text)):
        if at not in same:
            joins = spans and at - 1 not in same and "\n" not in text[spans[-1][1] : word.start()]
            spans.append((spans.pop()[0] if joins else word.start(), word.end()))
    return spans


def _matches(a: str, b: str) -> Iterator[_Match]:
    """Where `a` and `b` agree: the start in each, and the length."""
    differ = diff_match_patch()
    head = differ.diff_commonPrefix(a, b)
    tail = differ.diff_commonSuffix(a[head:], b[head:])
    inner_a, inner_b = a[head : len(a) - tail], b[head : len(b) - tail]
    short = len(inner_a) + len(inner_b) <= _SHORT
    yield 0, 0, head
    for i, j, size in _short_matches(inner_a, inner_b) if short else _long_matches(inner_a, inner_b):
        yield head + i, head + j, size
    yield len(a) - tail, len(b) - tail, tail


def _short_matches(a: str, b: str) -> Iterator[_Match]:
    differ = diff_match_patch()
    differ.Diff_Timeout = 0
    edits = differ.diff_main(a, b, checklines=False)
    i = j = 0
    for edit, text in edits:
        if edit == differ.DIFF_EQUAL:
            yield i, j, len(text)
        if edit != differ.DIFF_INSERT:
            i += len(text)
        if edit != differ.DIFF_DELETE:
            j += len(text)


def _long_matches(a: str, b: str) -> Iterator[_Match]:
    from rapidfuzz.distance import LCSseq

    i = j = 0
    while i < len(a) and j < len(b):
        blocks = LCSseq.editops(a[i : i + _WINDOW], b[j : j + _WINDOW]).as_matching_blocks()[:-1]
        if max(len(a) - i, len(b) - j) > _WINDOW:
            # Matches near a window's far edge may be forced by that edge.
            blocks = [block for block in blocks if max(block.a, block.b) < _WINDOW // 2] or blocks[:1]
        yield from ((i + block.a, j + block.b, block.size) for block in blocks)
        last = blocks[-1] if blocks else None
        i, j = (i + last.a + last.size, j + last.b + last.size) if last else (i + _WINDOW, j + _WINDOW)
