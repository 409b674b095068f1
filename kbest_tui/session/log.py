"""The log format: `[[event]]` tables, each committed by a seal that chains it to the one before."""

import re
from collections.abc import Callable, Iterable, Iterator
from datetime import UTC, datetime
from json.encoder import encode_basestring
from typing import Any, BinaryIO, NamedTuple

import msgspec
import tomli_w
from msgspec.structs import replace

from kbest_tui.model.encoding import Predigested, digest, encodable, escape_unsafe, to_json
from kbest_tui.model.events import AnyEvent, Plan
from kbest_tui.session.records import Damage, Entry
from kbest_tui.text.toml import read_toml

# Strings are written on one line, so nothing that a user types can pass for one of these.
_HEADER = re.compile(rb"^[ \t]*\[\[event\]\]", re.MULTILINE)
_SEAL = re.compile(rb"""[ \t]*digest *= *["'][0-9a-f]{16}["']\s*(#.*\s*)?""")
_FILLER = re.compile(rb"(\xef\xbb\xbf)?(\s|#.*)*+")
_NO_SEAL = "an event has lost its seal"
_NO_EVENT = "there is text that is not an event"

_unpack_event = msgspec.msgpack.Decoder(AnyEvent).decode


class Sealed(NamedTuple):
    """An event as its log holds it."""

    event: AnyEvent
    after: str
    """The id of the event before it in its log."""

    def __reduce__(self) -> tuple[Callable[[bytes, str], "Sealed"], tuple[bytes, str]]:
        # Pickling an event part by part would take as long as parsing it did.
        return _unpacked, (msgspec.msgpack.encode(self.event), self.after)


def _unpacked(event: bytes, after: str) -> Sealed:
    return Sealed(_unpack_event(event), after)


class Draft(NamedTuple):
    """An event that lacks only its seal. Writing it out is most of the work of logging it."""

    event: AnyEvent
    """As it will be read back, but for its id."""
    text: str
    digested: Predigested

    def __reduce__(self) -> tuple[Callable[[bytes, str, str], "Draft"], tuple[bytes, str, str]]:
        return _unpacked_draft, (msgspec.msgpack.encode(self.event), self.text, str(self.digested))


def _unpacked_draft(event: bytes, text: str, digested: str) -> Draft:
    return Draft(_unpack_event(event), text, Predigested(digested))


class _AnyEventHolder(msgspec.Struct):
    """A type that msgspec works out once. It works out a bare union again for each value."""

    event: AnyEvent


def draft_of(event: AnyEvent) -> Draft:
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
        if not shown.isascii() or "\\" in shown:  # Only then can a string need respelling.
            shown = _shown_text(panes := _storable(panes))
        values["shown"] = panes
        text += escape_unsafe(shown)
    return Draft(_event(values, ""), text, Predigested.of(_digested(values)))


def _table_text(values: dict[str, Any]) -> str:
    """An event's keys and inner tables. Strings are most of a log, and tomli-w takes long to write them."""
    plain = {name: value for name, value in values.items() if isinstance(value, (str, datetime))}
    others = {name: value for name, value in values.items() if name not in plain}
    # As a list of one, tomli-w would write an inline array, which cannot be appended to.
    table = tomli_w.dumps({"event": others}, indent=2).removeprefix("[event]\n").replace("\n\n", "\n")
    return escape_unsafe("\n".join([*_pairs(plain), ""])) + table


def _pairs(values: dict[str, str | datetime]) -> list[str]:
    """Each value after its name. TOML spells a string as JSON does, and a time as Python does."""
    return [
        f"{name} = {encode_basestring(value) if isinstance(value, str) else value}"
        for name, value in values.items()
    ]


def _tiers_text(tiers: list[Any]) -> str:
    """The tiers of a plan, a line each. They list every set of a batch by its id, which is storable."""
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


def seal(event: AnyEvent | Draft, after: str) -> tuple[bytes, Sealed]:
    """An event's text, chained to the event with the id `after`, and the event as it will be read back."""
    draft = event if isinstance(event, Draft) else draft_of(event)
    event_id = digest(draft.digested, after)
    text = f'{draft.text}[event.seal]\nafter = "{after}"\ndigest = "{event_id}"\n'
    return text.encode(), Sealed(replace(draft.event, id=event_id), after)


def seal_all(drafts: Iterable[Draft], after: str) -> list[tuple[bytes, Sealed]]:
    """Seals events in a chain that starts after the event with that id."""
    sealed = []
    for draft in drafts:
        sealed.append(seal(draft, after))
        after = sealed[-1][1].event.id
    return sealed


def read_log(file: BinaryIO) -> Iterator[Entry[Sealed]]:
    """The events of a log. Whatever follows the last seal was never committed, however well it parses."""
    lines: list[bytes] = []
    for line in file:
        lines.append(line)
        if b"digest" in line and is_seal(line):
            raw, lines = b"".join(lines), []
            stray, raw = _split(raw)
            yield from stray
            yield Entry(raw, _unseal(raw))
    tail = b"".join(lines)
    if why := _worse_than_torn(tail):
        yield Entry(tail, Damage(why))


def is_seal(line: bytes) -> bool:
    """Whether a line of a log is the last of an event."""
    return bool(_SEAL.fullmatch(line))


def _worse_than_torn(tail: bytes) -> str:
    """Why the text after the last seal is damage. Empty if a crash could have left it."""
    events = len(_HEADER.findall(tail))
    if events > 1:
        return f"the last {events} events have lost their seals"
    if re.search(rb"^digest\b.*\n", tail, re.MULTILINE):
        return _NO_SEAL
    return "" if b"[[event]]".startswith(_without_filler(tail)[:9].strip(b"\0")) else _NO_EVENT


def _split(raw: bytes) -> tuple[list[Entry[Sealed]], bytes]:
    """The last event, and before it whatever is no part of it."""
    if raw.rfind(b"[[event]]") == 1 and raw.startswith(b"\n"):  # as it was written
        return [], raw
    *unsealed, start = [header.start() for header in _HEADER.finditer(raw)] or [0]
    if not _without_filler(raw[:start]):
        return [], raw
    return [Entry(raw[:start], Damage(_NO_SEAL if unsealed else _NO_EVENT))], raw[start:]


def _without_filler(raw: bytes) -> bytes:
    return _FILLER.sub(b"", raw, count=1)


def _digested(values: dict[str, Any]) -> dict[str, Any]:
    """An event's values in the form that its id is a digest of."""
    return {**values, "at": values["at"].astimezone(UTC).isoformat(timespec="microseconds")}


def _unseal(raw: bytes) -> Sealed | Damage:
    try:
        [values] = read_toml(raw.rstrip().decode("utf-8-sig"))["event"]
        mark, values["at"] = values.pop("seal"), values["at"].astimezone(UTC)
        if digest(_digested(values), mark["after"]) != mark["digest"]:
            return Damage(f"event {mark['digest']} on set {values.get('set', '')!r} was edited")
        return Sealed(_event(values, mark["digest"]), mark["after"])
    except (
        ValueError,
        LookupError,
        TypeError,
        AttributeError,
        OverflowError,
        msgspec.ValidationError,
    ) as error:
        return Damage(f"an event cannot be read ({error})")


def _event(values: dict[str, Any], event_id: str) -> AnyEvent:
    return msgspec.convert({"event": {**values, "id": event_id}}, _AnyEventHolder).event


def _storable(value: Any) -> Any:
    if isinstance(value, str):
        return encodable(value)
    if isinstance(value, dict):
        return {name: _storable(item) for name, item in value.items() if item is not None}
    return [_storable(item) for item in value] if isinstance(value, list | tuple) else value
