import random

from kbest_tui.model.candidates import Content
from kbest_tui.model.declarations import Declarations
from kbest_tui.rules.alignment import value_rows
from kbest_tui.rules.answers import answer_identities


def differing(*lists, **declared):
    rows = value_rows([Content(fields={"lines": items}) for items in lists], Declarations(**declared))
    return {row.path: [value and value.given for value in row.values] for row in rows if row.differs}


def line(name, amount):
    return {"name": name, "amount": amount}


def test_a_missing_item_shifts_no_other():
    full = [line("a", 1), line("b", 2), line("c", 3)]
    assert differing(full, full[1:]) == {"lines[0].name": ["a", None], "lines[0].amount": [1, None]}


def test_items_in_another_order_are_matched_by_what_they_share():
    one, other = [line("a", 1), line("b", 2)], [line("b", 9), line("a", 1)]
    assert [sorted(values) for values in differing(one, other, unordered=("lines",)).values()] == [[2, 9]]
    assert "lines (order)" in differing(one, other)


def test_rows_differ_exactly_where_answers_do():
    rng = random.Random(1)
    for _ in range(500):
        declared = Declarations(unordered=rng.choice([(), ("lines",)]))
        lists = [
            [line(rng.choice("ab"), rng.randrange(2)) for _ in range(rng.randrange(4))] for _ in range(3)
        ]
        contents = [Content(fields={"lines": items}) for items in lists]
        rows, keys = value_rows(contents, declared), answer_identities(contents, declared)
        for a, b in ((0, 1), (0, 2), (1, 2)):
            assert all(row.keys[a] == row.keys[b] for row in rows) == (keys[a] == keys[b]), lists
        backwards = value_rows(contents[::-1], declared)
        assert [(row.path, row.keys[::-1]) for row in backwards] == [(row.path, row.keys) for row in rows]
