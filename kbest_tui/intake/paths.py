"""JMESPath, with keys in any letter case and the few functions that model outputs call for."""

import json
import re
from collections.abc import Callable
from functools import lru_cache
from typing import Any

import jmespath
from jmespath.exceptions import JMESPathError
from jmespath.functions import Functions, signature
from jmespath.visitor import TreeInterpreter

from kbest_tui.intake.values import InputError
from kbest_tui.intake.vocabulary import GIVEAWAY, folded

_ROLES = ("system", "developer", "user", "assistant", "tool")
_ANY: Any = {"types": []}


def chat(value: Any) -> Any:
    """Text, from a message, its parts, a conversation or a list of turns. Other values pass through."""
    if isinstance(value, dict):
        return _message(value)
    if not isinstance(value, list):
        return value
    texts = [chat(item) for item in value]
    if not all(isinstance(text, str | None) for text in texts):
        return value
    are_parts = all(isinstance(item, dict) and "type" in item and "role" not in item for item in value)
    if are_parts or len(value) == 1:
        return "".join(filter(None, texts))
    roles = [item.get("role") if isinstance(item, dict) else None for item in value]
    return "\n\n".join(
        f"[{role or f'turn {number}'}]\n{text or ''}"
        for number, (role, text) in enumerate(zip(roles, texts, strict=True), 1)
    )


def _message(message: dict[str, Any]) -> Any:
    if message.get("type") in ("reasoning", "thinking"):
        return ""
    if message.get("type") in ("text", "output_text", "input_text") and "text" in message:
        return message["text"]
    if message.get("type") in ("image", "image_url", "input_image", "audio", "video"):
        return f"[{message['type']}]"
    is_turn = "content" in message and message.keys() <= {"content", "token_len"}  # as in Arena-Hard
    if not (is_turn or message.get("role") in _ROLES):
        return message
    said = chat(message.get("content") or message.get("refusal"))
    # A call's id is left out: its prefix tells one vendor from another.
    calls = search("tool_calls[].[function.name || function, function.arguments || arguments]", message) or []
    lines = [f"{name}({as_text(arguments)})" for name, arguments in calls]
    return "\n".join(filter(None, [as_text(said), *lines]))


def as_text(value: Any) -> str:
    value = value if isinstance(value, str) else chat(value)
    if value is None or isinstance(value, str):
        return value or ""
    return json.dumps(value, indent=2, ensure_ascii=False)


def entries(value: Any) -> list[dict[str, Any]]:
    if not isinstance(value, dict):
        return []
    return [{"key": k, "value": v, **(v if isinstance(v, dict) else {})} for k, v in value.items()]


class _Functions(Functions):
    @signature(_ANY)
    def _func_entries(self, value: Any) -> list[dict[str, Any]]:
        return entries(value)

    @signature({"types": ["string"]}, {"types": ["string"]})
    def _func_split(self, text: str, separator: str) -> list[str]:
        return text.split(separator)

    @signature(_ANY, _ANY)
    def _func_spread(self, items: Any, parent: Any) -> list[dict[str, Any]]:
        """Lets each item see `parent`, which plain JMESPath cannot reach."""
        items = items if isinstance(items, list) else []
        return [{**item, "parent": parent} for item in items if isinstance(item, dict)]

    @signature(_ANY, {"types": ["string"]})
    def _func_all_match(self, items: Any, pattern: str) -> bool:
        return bool(items) and all(isinstance(item, str) and re.search(pattern, item) for item in items)

    @signature(_ANY)
    def _func_all_equal(self, items: Any) -> bool:
        return all(item == items[0] for item in items or ())

    @signature({"types": ["string"]}, {"types": ["array"]})
    def _func_concat(self, glue: str, items: list[Any]) -> str:
        """A `join` that takes any values, and passes over the missing."""
        return glue.join(filter(None, map(as_text, items)))

    @signature(_ANY)
    def _func_by_key(self, pairs: Any) -> dict[str, Any]:
        return {str(key): value for key, value in pairs or ()}

    @signature(_ANY, _ANY)
    def _func_used_in(self, variables: Any, prompt: Any) -> str:
        """Only variables that the model was shown, since the others may hold the answer."""
        prompt = as_text(prompt)
        texts = {entry["key"]: as_text(entry["value"]) for entry in entries(variables)}
        return "\n".join(
            f"{name}: {text}"
            for name, text in texts.items()
            if not GIVEAWAY.search(name)
            and (text in prompt or json.dumps(text, ensure_ascii=False)[1:-1] in prompt)
        )


def _field(value: Any, name: str) -> Any:
    if not isinstance(value, dict):
        return None
    if name in value:
        return value[name]
    wanted = folded(name)
    return next((item for key, item in value.items() if folded(key) == wanted), None)


class _Interpreter(TreeInterpreter):
    def visit_field(self, node: Any, value: Any) -> Any:
        return _field(value, node["value"])


_interpreter = _Interpreter(jmespath.Options(custom_functions=_Functions()))


def _tree(path: str) -> Any:
    try:
        return jmespath.compile(path).parsed
    except (JMESPathError, RecursionError):
        return {"type": "field", "value": path}  # a column such as gpt-4 or Model Output needs no quotes


@lru_cache(maxsize=1024)
def _compiled(path: str) -> Callable[[Any], Any]:
    """Nearly every path is a key or an object of keys, which are read without the interpreter."""
    tree = _tree(path)
    if tree["type"] == "field":
        return lambda value: _field(value, tree["value"])
    if tree["type"] == "multi_select_dict":
        parts = {pair["value"]: pair["children"][0] for pair in tree["children"]}
        if all(part["type"] == "field" for part in parts.values()):
            return lambda value: {name: _field(value, part["value"]) for name, part in parts.items()}
    return lambda value: _interpreter.visit(tree, value)


def search(path: str, value: Any) -> Any:
    try:
        return _compiled(path)(value)
    except (ValueError, TypeError, RecursionError, re.error) as error:
        # JMESPath's own message quotes the value, which may be an author or a label.
        raise InputError(
            f"`{path}` does not fit this row ({type(error).__name__}). Check it, or --map."
        ) from None


def finds(path: str, value: Any) -> bool:
    try:
        found = search(path, value)
    except InputError:
        return False
    items = list(found.values()) if isinstance(found, dict) else found if isinstance(found, list) else [found]
    return any(item is not None for item in items)


def quoted(key: str) -> str:
    return key if key.isascii() and key.isidentifier() else json.dumps(key)


def literal(value: Any) -> str:
    return "`" + json.dumps(value).replace("`", "\\u0060") + "`"


def keys_in(path: str) -> list[str]:
    """The keys that a path names, in order."""

    def walk(node: Any) -> list[str]:
        if not isinstance(node, dict):
            return []
        return [node["value"]] if node["type"] == "field" else [k for c in node["children"] for k in walk(c)]

    return list(dict.fromkeys(walk(_tree(path))))
