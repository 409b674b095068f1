"""Models favour their own kind, so a set goes to a judge whose vendor wrote none of it."""

import re
from collections.abc import Iterable, Sequence
from functools import lru_cache
from itertools import accumulate

from kbest_tui.model.settings import Judge

_BRANDS = {
    "alibaba": "qwen qwq codeqwen",
    "amazon": "nova titan",
    "anthropic": "claude sonnet opus haiku",
    "deepseek": "",
    "google": "gemini gemma codegemma bard palm deepmind",
    "huggingface": "smollm huggingfacetb",
    "meta": "llama codellama",
    "microsoft": "phi",
    "mistral": "mistralai mixtral codestral devstral magistral ministral",
    "moonshot": "kimi moonshotai",
    "openai": "gpt chatgpt codex davinci o1 o3 o4",
    "xai": "grok",
    "zhipu": "glm chatglm",
}
_VENDORS = {word: vendor for vendor, brands in _BRANDS.items() for word in (vendor, *brands.split())}


def choose_judge(judges: Sequence[Judge], authors: Iterable[str]) -> tuple[Judge, bool]:
    """The first of the most neutral judges, and whether even its vendor wrote a candidate."""
    writers = frozenset().union(*(_words(author) | _vendors(author) for author in authors))
    # A judge of no known vendor may be neutral, so it comes between those that are and those that are not.
    judge = min(judges, key=lambda judge: (bool(writers & _vendors_of(judge)), not _vendors_of(judge)))
    return judge, bool(writers & _vendors_of(judge))


def _vendors_of(judge: Judge) -> frozenset[str]:
    if judge.vendor:
        return _vendors(judge.vendor) or frozenset([re.sub(r"[\W_]", "", judge.vendor).casefold()])
    return _vendors(f"{judge.name} {judge.command}")


@lru_cache(maxsize=1024)
def _vendors(text: str) -> frozenset[str]:
    return frozenset(_VENDORS[word] for word in _words(text) if word in _VENDORS)


def _words(text: str) -> frozenset[str]:
    """Return a name's words with and without digits (`o3`, `qwen2`), and run together (`Open AI`)."""
    words = re.findall(r"[^\W_]+", text.casefold())
    return frozenset([*words, *re.findall(r"[^\W\d_]+", text.casefold()), *accumulate(words)])
