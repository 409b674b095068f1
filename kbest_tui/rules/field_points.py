"""Finds the paths at which candidates' fields and short answers differ."""

from collections import Counter
from collections.abc import Iterator, Sequence

from kbest_tui.model.candidates import Content
from kbest_tui.model.declarations import Declarations
from kbest_tui.model.encoding import to_json
from kbest_tui.model.values import ANSWER, Items, Node, Value, values_of
from kbest_tui.rules.answers import ABSENT, node_key
from kbest_tui.rules.points import Point
from kbest_tui.text.fields import is_blank, path_text, spell

MISSING = "(missing)"
EMPTY = "(empty)"

_LONGEST_NAME = 40

_Rivals = Sequence[Node | None]
"""What each candidate has at one path, if anything."""
_Named = dict[str, Node]
"""A list's items in order, each under a name that lines it up with its rivals."""


def field_points(contents: Sequence[Content], declared: Declarations) -> list[Point]:
    """A point for each difference between the contents, less their quotes and what is declared ignored."""
    values = [values_of(content, declared) for content in contents]
    return [*_points(ANSWER, [own.answer for own in values]), *_in_objects("", [own.tree for own in values])]


def _points(path: str, rivals: _Rivals) -> list[Point]:
    """Points that tell apart all the rivals that differ: within them where possible, and else as wholes."""
    keys = [ABSENT if node is None else node_key(node) for node in rivals]
    if len(set(keys)) < 2:
        return []
    points: list[Point] = []
    for kind, within in ((dict, _in_objects), (Items, _in_lists)):
        if len({key for node, key in zip(rivals, keys, strict=True) if isinstance(node, kind)}) > 1:
            points += within(path, rivals)
    if len(set(zip(*(point.given for point in points), strict=True))) < len(set(keys)):
        texts = [_spelled(node) for node in rivals]
        if len(set(zip(keys, texts, strict=True))) > len(set(texts)):  # Such as true and "true".
            texts = [MISSING if node is None else to_json(_plain(node)) for node in rivals]
        points.append(_point(path, keys, texts, rivals))
    return points


def _point(path: str, keys: Sequence[str], texts: Sequence[str], nodes: _Rivals) -> Point:
    spellings = dict(sorted(zip(keys, texts, strict=True)))  # The same one, whatever the order of the panes.
    indexes = {key: index for index, key in enumerate(spellings)}
    given, missing = [indexes[key] for key in keys], (indexes[ABSENT],) if ABSENT in indexes else ()
    return Point("field", path, list(spellings.values()), given, nodes=nodes, failures=missing)


def _in_objects(path: str, rivals: _Rivals) -> Iterator[Point]:
    objects = [node if isinstance(node, dict) else {} for node in rivals]
    for name in dict.fromkeys(name for own in objects for name in own):
        step = path_text([name])
        inner = f"{path}.{step}" if path and not step.startswith("[") else f"{path}{step}"
        yield from _points(inner, [own.get(name) for own in objects])


def _in_lists(path: str, rivals: _Rivals) -> Iterator[Point]:
    """The points within lists, with their items lined up in whichever way leaves fewest differences."""
    lists = [node.nodes if isinstance(node, Items) else [] for node in rivals]
    ordered = not any(isinstance(node, Items) and node.unordered for node in rivals)
    namings = [[_by_field(items, field) for items in lists] for field in _naming_fields(lists)]
    if ordered:
        namings.insert(0, [{str(position): item for position, item in enumerate(items)} for items in lists])
    yield from min((list(_in_named(path, named, ordered)) for named in namings), key=len)


def _in_named(path: str, lists: Sequence[_Named], ordered: bool) -> Iterator[Point]:
    names = Counter(name for named in lists for name in named)
    for name in names:
        yield from _points(f"{path}[{name}]", [named.get(name) for named in lists])
    if ordered:
        shared = {name for name, count in names.items() if count == sum(map(bool, lists))}
        orders = [
            "\n".join(name.strip('"') for name in named if name in shared) or MISSING for named in lists
        ]
        if len(set(orders) - {MISSING}) > 1:
            yield _point(f"the order of {path}", orders, orders, lists)


def _naming_fields(lists: Sequence[Sequence[Node]]) -> list[str | None]:
    """The fields that could tell the items apart, those of text first. None stands for the whole item."""
    first = next(items[0] for items in lists if items)
    leaves = (
        {name: node for name, node in first.items() if isinstance(node, Value)}
        if isinstance(first, dict)
        else {}
    )
    return [*sorted(leaves, key=lambda name: not isinstance(leaves[name].given, str))[:4]] or [None]


def _by_field(items: Sequence[Node], field: str | None) -> _Named:
    named: _Named = {}
    repeats: Counter[str] = Counter()
    for item in items:
        naming = item.get(field) if field is not None and isinstance(item, dict) else item
        name = " ".join(_spelled(naming).split())[:_LONGEST_NAME]
        repeats[name] += 1
        named[f'"{name}"' if repeats[name] == 1 else f'"{name}" #{repeats[name]}'] = item
    return named


def _spelled(node: Node | None, nested: bool = False) -> str:
    """A value as it is, and an object or a list with a line for each of its parts."""
    if node is None:
        return MISSING
    if isinstance(node, Value):
        if node.given is None:
            return MISSING
        return EMPTY if is_blank(node.given) else spell(node.given)
    if isinstance(node, Items):
        parts, brackets = [_spelled(item, nested=True) for item in node.nodes], "[{}]"
    else:
        parts, brackets = [f"{name}: {_spelled(item, nested=True)}" for name, item in node.items()], "({})"
    return brackets.format(", ".join(parts)) if nested else "\n".join(parts) or MISSING


def _plain(node: Node) -> object:
    if isinstance(node, Value):
        return node.given
    if isinstance(node, Items):
        return [_plain(item) for item in node.nodes]
    return {name: _plain(item) for name, item in node.items()}
