"""Seeded sets to measure on. Words and code come from Python's own library, so they are as varied as real."""

import json
import random
import re
import sysconfig
from functools import cache
from pathlib import Path
from pydoc_data.topics import topics

LARGE = 500_000


def write(path, sets):
    with path.open("w") as file:
        file.writelines(json.dumps(one) + "\n" for one in sets)
    return path


def prose(count):
    """A 40-word brief and four 100-word candidates."""
    chance = random.Random(0)
    for n in range(count):
        yield _set(n, chance, [_words(chance, 100) for _ in range(4)])


def quoted(count):
    """Prose with a source, quotes, scores and a key. The rule picks a third and defers the rest."""
    chance = random.Random(1)
    for n, one in enumerate(prose(count)):
        sentences = chance.sample(_sentences(), 8)
        passers = (1, 2, 0)[n % 3]
        for place, candidate in enumerate(one["candidates"]):
            quote = sentences[place if place < passers else 4 + place]
            answer = " ".join(quote.split()[1:5])
            candidate.update(quote=quote, answer=answer, score=chance.random(), correct=chance.random() < 0.4)
        yield one | {"source": " ".join(sentences[:4])}


def code(count, length):
    """Four edits of one Python file, each of which changes a line in twenty."""
    chance, lines = random.Random(2), _source().splitlines(keepends=True)
    starts = [at for at, line in enumerate(lines[:-length]) if line.startswith(("def ", "class "))]
    for n, start in enumerate(chance.sample(starts, count)):
        base = lines[start : start + length]
        texts = [
            "".join(chance.choice(base) if chance.random() < 0.05 else line for line in base)
            for _ in range(4)
        ]
        yield _set(n, chance, texts) | {"language": "python"}


def large_prose(count, size=LARGE):
    chance = random.Random(3)
    for n in range(count):
        texts = ["\n\n".join(_words(chance, 60) for _ in range(size // 250))[:size] for _ in range(4)]
        yield _set(n, chance, texts)


def large_code(count, size=LARGE):
    chance = random.Random(4)
    for n in range(count):
        starts = chance.sample(range(0, len(_source()) - size, size), 4)
        texts = [_source()[start : start + size].partition("\n")[2] for start in starts]
        yield _set(n, chance, texts) | {"language": "python"}


def long_line(count, size=LARGE):
    """One candidate is a single line of twice that size."""
    chance = random.Random(5)
    for n in range(count):
        yield _set(n, chance, [_words(chance, size)[: 2 * size], *(_words(chance, 100) for _ in range(3))])


def _set(n, chance, texts):
    candidates = [{"text": text, "author": f"model-{place}"} for place, text in enumerate(texts)]
    return {"id": f"s{n}", "brief": _words(chance, 40), "candidates": candidates}


def _words(chance, count):
    return " ".join(chance.choices(_sentences(), k=count // 10))


@cache
def _sentences():
    """Of ten words each."""
    chance, words = random.Random(0), re.findall(r"\b[a-z]+\b", " ".join(topics.values()))
    return [" ".join(chance.choices(words, k=10)).capitalize() + "." for _ in range(20_000)]


@cache
def _source():
    files = sorted(Path(sysconfig.get_path("stdlib")).glob("[a-z]*.py"))
    return "".join(file.read_text("utf-8") for file in files)
