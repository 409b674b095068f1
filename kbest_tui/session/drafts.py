"""Writes events as the text of a log, in two steps: a draft, which needs no lock, and then its seal."""

from collections.abc import Callable, Iterable
from datetime import datetime
from json.encoder import encode_basestring
from typing import Any, NamedTuple

import msgspec
import tomli_w
from msgspec.structs import replace

from kbest_tui.model.encoding import Predigested, digest, encodable, escape_unsafe, to_json
from kbest_tui.model.events import AnyEvent, Plan
from kbest_tui.session.log import Sealed, digest_form, event_of, unpack_event


class Draft(NamedTuple):
    """An event that lacks only its seal. Drafting is most of the work of logging, so workers may do it."""

    event: AnyEvent
    """As it will be read back, but for its id."""
    text: str
    digested: Predigested

    def __reduce__(self) -> tuple[Callable[[bytes, str, str], "Draft"], tuple[bytes, str, str]]:
        return _unpacked, (msgspec.msgpack.encode(self.event), self.text, str(self.digested))


def _unpacked(event: bytes, text: str, digested: str) -> Draft:
    return Draft(unpack_event(event), text, Predigested(digested))


def draft_of(event: AnyEvent) -> Draft:
    """Writes an event out. Its long lists, a plan's tiers and a decision's panes, each take a quick way."""
    values = msgspec.to_builtins(event, builtin_types=(datetime,))
    values.pop("id", None)
    panes = values.pop("shown") if values.get("shown") else None
    tiers = values.pop("tiers") if isinstance(event, Plan) else None
    values = _storable(values)
    text = f"\n[[event]]\n{_table_text(values)}"
    if tiers is not None:
        values["tiers"] = tiers
        text += _tiers_text(tiers)
    if panes:
        shown = _shown_text(panes)
        if not shown.isascii() or "\\" in shown:  # Only then can it hold a lone surrogate or a NUL.
            shown = _shown_text(panes := _storable(panes))
        values["shown"] = panes
        text += shown
    return Draft(event_of(values, ""), escape_unsafe(text), Predigested.of(digest_form(values)))


def seal(drafts: Iterable[Draft], after: str) -> list[tuple[bytes, Sealed]]:
    """Each draft's sealed text and its event as it will be read back, in a chain from the id `after`."""
    sealed = []
    for draft in drafts:
        event_id = digest(draft.digested, after)
        text = f'{draft.text}[event.seal]\nafter = "{after}"\ndigest = "{event_id}"\n'
        sealed.append((text.encode(), Sealed(replace(draft.event, id=event_id), after)))
        after = event_id
    return sealed


def _table_text(values: dict[str, Any]) -> str:
    """An event's keys and inner tables. Strings are most of a log, and tomli-w takes long to write them."""
    plain = {name: value for name, value in values.items() if isinstance(value, (str, datetime))}
    others = {name: value for name, value in values.items() if name not in plain}
    # As a list of one, tomli-w would write an inline array, which cannot be appended to.
    table = tomli_w.dumps({"event": others}, indent=2).removeprefix("[event]\n").replace("\n\n", "\n")
    return "\n".join([*_pairs(plain), table])


def _pairs(values: dict[str, str | datetime]) -> list[str]:
    """Each value after its name. TOML spells a string as JSON does, and a time as Python does."""
    return [
        f"{name} = {encode_basestring(value) if isinstance(value, str) else value}"
        for name, value in values.items()
    ]


def _tiers_text(tiers: list[Any]) -> str:
    """The tiers of a plan, a line each. They hold only stored ids and keys, so none needs `_storable`."""
    return "".join(["tiers = [\n", *(f"  {to_json(tier)},\n" for tier in tiers), "]\n"])


def _shown_text(panes: list[dict[str, Any]]) -> str:
    """The `shown` tables of a decision, which hold only strings."""
    lines = []
    for pane in panes:
        lines.append("[[event.shown]]\nkeys = [\n")
        for key in pane["keys"]:
            lines.append(f"  {encode_basestring(key)},\n")
        if verdicts := pane.get("verdicts"):
            lines.append("]\nverdicts = [\n")
            for verdict in verdicts:
                lines.append(f"  {{ {', '.join(_pairs(verdict))} }},\n")
        lines.append("]\n")
    return "".join(lines)


def _storable(value: Any) -> Any:
    """The value without what TOML cannot hold: None is left out, and strings are made `encodable`."""
    if isinstance(value, str):
        return encodable(value)
    if isinstance(value, dict):
        return {name: _storable(item) for name, item in value.items() if item is not None}
    return [_storable(item) for item in value] if isinstance(value, list | tuple) else value
