import difflib

import pytest

from kbest_tui.model.candidates import Content
from kbest_tui.model.declarations import Declarations
from kbest_tui.rules.answers import answer_identities, answer_identity, is_empty

NO_NEWLINE = "\\ No newline at end of file\n"
BINARY = "diff --git a/p b/p\nBinary files a/p and b/p differ\n"


def patched(hunks, before=""):
    return Content(patch=f"{before}--- a/f\n+++ b/f\n{hunks}")


def same_fields(one, other, **declared):
    keys = answer_identities(
        [Content(fields={"v": one}), Content(fields={"v": other})], Declarations(**declared)
    )
    return keys[0] == keys[1]


def inserted(row):
    return patched(f"@@ -{row},0 +{row + 1} @@\n+x\n")


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("3,000", 3000),
        ("1800.", "1,800.00"),
        ("12 500", 12500.0),
        ("12'500", "12,500"),
        (" a  b ", "a b"),
        ("a\r\n  b \n", "a\n  b"),
        ("$1,800.00.", "$1800"),
        ("$3,000", "$3000"),
        ({"a": 1, "b": 2}, {"b": 2.0, "a": 1, "c": None}),
    ],
)
def test_same_values(one, other):
    assert same_fields(one, other)


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("5 MW", "5 mW"),
        (True, 1),
        (True, "true"),
        (None, "null"),
        ("02134", 2134),
        ("1,2", 12),
        ("Python 3.10", "Python 3.1"),
        ("3.10", "3.1"),
        ("1.000", 1),
        ("0,250", 250),
        ("1.0.0", "1"),
        ("10.0.0.0", "10.0.0"),
        ("f(1,200)", "f(1200)"),
        ("x = 1.0", "x = 1"),
        ("for x in xs:\n    t += x\n    return t", "for x in xs:\n    t += x\nreturn t"),
        ("# a\nb", "# a b"),
        ([1, 2], [2, 1]),
        (10**30, 10**30 + 1),
    ],
)
def test_different_values(one, other):
    assert not same_fields(one, other)


@pytest.mark.parametrize(
    ("one", "other", "same"),
    [
        (Content(text="a", answer="3,000"), Content(text="b", answer="3000.0"), True),
        (Content(text="a", answer=""), Content(text="b", answer=""), False),
        (Content(fields={"a": 1}, quotes=("x",)), Content(fields={"a": "1"}), True),
        (Content(text="a \r\nb\n"), Content(text="a\nb"), True),
        (Content(answer="yes", fields={"mg": 5}), Content(answer="yes", fields={"mg": 50}), False),
        (Content(text="<think>1</think>\n\na"), Content(text="a"), True),
        (Content(text=" a"), Content(text="a"), False),
        (Content(patch="no idea"), Content(patch="sorry"), False),
        (inserted(1), inserted(9), False),
        (patched("@@ -1,2 +1,2 @@\n-a\n-b\n+c\n+d\n"), patched("@@ -1,2 +1,2 @@\n-a\n+c\n-b\n+d\n"), True),
        (patched("@@ -1 +1 @@\n-a\n+b\n"), patched(f"@@ -1 +1 @@\n-a\n+b\n{NO_NEWLINE}"), False),
        (Content(patch=f"One logo.\n{BINARY}"), Content(patch=f"Another logo.\n{BINARY}"), False),
    ],
)
def test_same_answer(one, other, same):
    assert (answer_identity(one) == answer_identity(other)) == same


def test_a_patch_is_known_by_its_edits_whatever_its_context():
    def patch(new, context):
        old_lines, new_lines = ([f"{letter}\n" for letter in text] for text in ("abcdef", new))
        diff = "".join(difflib.unified_diff(old_lines, new_lines, "a/f", "b/f", n=context))
        return Content(patch=f"diff --git a/f b/f\n{diff}")

    results = ["xabcdef", "axbcdef", "abcdefx", "bcdef", "abef", "axyef", "ayxef", "acdxef", "xbcdey"]
    flat = answer_identities([patch(new, context) for new in results for context in (0, 1, 3)])
    keys = [set(flat[at : at + 3]) for at in range(0, len(flat), 3)]
    assert [len(same) for same in keys] == [1] * len(results)
    assert len(set().union(*keys)) == len(results)


def test_patches_whose_context_shows_other_places_differ_whatever_their_line_numbers():
    admin, guest = (
        patched(f"@@ -2,2 +2,2 @@\n def {name}(u):\n-  no\n+  yes\n") for name in ("admin", "guest")
    )
    no_context = patched("@@ -3 +3 @@\n-  no\n+  yes\n")
    assert len(set(answer_identities([no_context, admin, guest]))) == 3


def test_declarations_say_what_counts():
    assert same_fields([{"a": 1}, {"a": 2}], [{"a": 2}, {"a": 1}], unordered=("v",))
    assert same_fields({"tags": [1, 2]}, {"tags": [2, 1]}, unordered=("v",))
    assert same_fields([{"tags": [1, 2]}], [{"tags": [2, 1]}], unordered=("v.tags",))
    assert not same_fields([{"steps": [1, 2]}], [{"steps": [2, 1]}], unordered=("v",))
    assert not same_fields([[1, 2]], [[2, 1]], unordered=("v",))
    assert not same_fields([1, 1, 2], [1, 2, 2], unordered=("v",))
    assert same_fields([{"a": 1, "p": 0.9}], [{"a": 1, "p": 0.5}], ignore=("v.p",))
    assert not same_fields({"paid": True}, {"paid": False}, derived=("v.paid",))
    assert not same_fields({"price": 1}, {"price": 2}, ignore=("v.p",))


def test_quotes_are_no_part_of_the_answer_where_there_is_a_source():
    one, other = ({"a": 1, "Evidence": quote} for quote in ("is 1", "a is 1"))
    assert same_fields(one, other, has_source=True)
    assert not same_fields(one, other)
    assert not same_fields({"quote": "x"}, {"quote": "y"}, has_source=True)
    assert not same_fields(*({"class": "city", "extraction_text": t} for t in "xy"), has_source=True)


def test_one_changed_file_is_enough_to_be_an_answer():
    assert not is_empty(patched("@@ -1 +1 @@\n-a\n+b\n", before="diff --git a/g b/g\ndiff --git a/f b/f\n"))


def test_what_is_empty():
    nothing = [Content(text=" \n"), Content(fields={"a": [None, ""]}), Content(patch="--- a/f\n+++ b/f\n")]
    nothing += [Content(text="<think>It may be 5, or")]
    something = [Content(fields={"a": 0}), Content(fields={"a": False}), Content(answer="5"), inserted(1)]
    something += [Content(patch="no idea"), Content(patch="diff --git a/f b/g\nrename from f\nrename to g\n")]
    assert all(map(is_empty, nothing))
    assert not any(map(is_empty, something))
