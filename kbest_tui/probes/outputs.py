"""The text that stands for a program's output, such that equal behaviour gives equal text."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from enum import StrEnum
from itertools import islice
from zlib import crc32

LONGEST = 4_000
"""How many characters of an output are kept."""
MOST_YIELDED = 1_000

_ADDRESS = re.compile(r" at 0x[0-9a-fA-F]{6,}(?=[>,;])")


class NoValue(StrEnum):
    """The ways in which a run gives no value. Each is one option, whatever its details."""

    RAISES = "(raises an exception)"
    FAILS = "(exits with an error)"
    CRASHES = "(crashes)"
    TIMES_OUT = "(times out)"
    FLOODS = "(prints too much)"
    VARIES = "(differs from run to run)"


NO_VALUES = frozenset(NoValue)


def tidied(text: str) -> str:
    """The text without memory addresses. A long one is cut, and ends with a checksum of the whole."""
    if " at 0x" in text:
        text = _ADDRESS.sub("", text)
    if len(text) <= LONGEST:
        return text
    checksum = crc32(text.encode(errors="backslashreplace"))
    return f"{text[:LONGEST]}… ({len(text):,} characters in all, checksum {checksum:08x})"


def spelled(value: object) -> str:
    """The value's `repr`, with sets sorted, and with what an iterator or a plain object holds."""
    text = repr(value)
    if "{" in text or " at 0x" in text:
        with suppress(RecursionError):  # It holds itself, which only `repr` can spell.
            text = _spelled_out(value)
    return tidied(text)


def with_effects(changed: Sequence[str], printed: str) -> str:
    """The output of a call that returned None, with the arguments that it changed and what it printed."""
    lines = ["None", *(f"and changes its argument to {argument}" for argument in changed)]
    if printed.strip():
        lines += ["and prints:", printed.rstrip()]
    return tidied("\n".join(lines))


def without_effects(output: str) -> str:
    return "None" if output.startswith("None\nand ") else output


def _spelled_out(value: object) -> str:
    if isinstance(value, set | frozenset) and value:
        members = f"{{{', '.join(_sorted_members(value))}}}"
        return members if type(value) is set else f"{type(value).__name__}({members})"
    if type(value) is list:
        return f"[{', '.join(map(_spelled_out, value))}]"
    if type(value) is tuple:
        items = ", ".join(map(_spelled_out, value))
        return f"({items},)" if len(value) == 1 else f"({items})"
    if isinstance(value, dict):
        items = ", ".join(f"{_spelled_out(key)}: {_spelled_out(item)}" for key, item in value.items())
        return f"{{{items}}}" if type(value) is dict else f"{type(value).__name__}({{{items}}})"
    if isinstance(value, Iterator):
        return f"iter({_spelled_out(list(islice(value, MOST_YIELDED)))})"
    if type(value).__repr__ is object.__repr__ and hasattr(value, "__dict__"):
        attributes = ", ".join(f"{name}={_spelled_out(item)}" for name, item in sorted(vars(value).items()))
        return f"{type(value).__name__}({attributes})"
    return repr(value)


def _sorted_members(members: set[object] | frozenset[object]) -> list[str]:
    """Numbers in order of size, then the rest in order of their spelling."""
    numbers = sorted(member for member in members if isinstance(member, int | float))
    others = sorted(_spelled_out(member) for member in members if not isinstance(member, int | float))
    return [*map(repr, numbers), *others]
