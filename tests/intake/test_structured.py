from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st

from kbest_tui.model.encoding import to_json
from kbest_tui.text.structured import read_fields, read_json


@pytest.mark.parametrize(
    "text",
    [
        '{"a": 1}',
        'Sure [1]:\r\n```JSON\r\n{"a": 1}\r\n```\r\nDone.',
        '```json\n{"a": 1}',
        '```python\nx = {}\n```\nIt gives:\n```\n{"a": 1}\n```',
        'It is {"a": 1}, I think.',
        '[1] says so.\n{"a": 1}',
        '[1]\n{"a": 1}\n[2, 3]',
        '<think>{"a": 2}</think>{"a": 1}',
        'The shape is {"a": <int>, "b": {"c": 2}}, so {"a": 1}',
        'It is {"a": 1}:\n```json\n{ "a":1 }\n```',
        '```js\nconst x = {"a": 1};\n```',
    ],
)
def test_json_is_found(text):
    assert read_json(text) == {"a": 1}


def test_backticks_in_a_string_and_lists_are_read():
    assert read_json('```json\n{"a": "Run ```ls``` [here]"}\n```') == {"a": "Run ```ls``` [here]"}
    assert read_json('See [2]. They are [{"a": 1}, {"a": 2}].') == [{"a": 1}, {"a": 2}]
    assert read_json('As [2] says, they are: ["a", "b"]') == ["a", "b"]


@pytest.mark.parametrize(
    "text",
    [
        'Like {"a": 0}:\n```json\n{"a": 1}\n```',
        '```json\n{"a": 1}\n```\nNo, wait:\n```json\n{"a": 2}\n```',
        '{"a": 1, "a": 2}',
        'Like {"a": 0}. Mine is {"a": 1, "b":',
        '{"a": 1,, "b": {"a": 2}}',
        '<think>{"a": 1}</think>I cannot tell.',
    ],
)
def test_no_value_is_guessed_at(text):
    for read in (read_json, read_fields):
        with pytest.raises(ValueError, match="JSON"):
            read(text)


@pytest.mark.parametrize(
    ("text", "reason"),
    [("no", "no JSON"), ('{"a": {"b": 1}, "c":', "not valid JSON"), ("[" * 5000 + "]" * 5000, "nested")],
    ids=["none", "cut", "deep"],
)
def test_a_failure_has_a_reason(text, reason):
    with pytest.raises(ValueError, match=reason):
        read_json(text)


@pytest.mark.parametrize(
    "wrap",
    ["{}", "Here it is:\n\n```yaml\n{}```", "I found this.\n{}\nThat is all.", "{}\nb:\n  c: 1\n  cut"],
)
def test_yaml_is_found_and_its_scalars_are_not_reinterpreted(wrap):
    text = wrap.format("a:\n  n: 14\n  at: 12:30\n  ok: no\n  code: 007\n")
    assert read_fields(text) == {"a": {"n": 14, "at": "12:30", "ok": "no", "code": "007"}}


@pytest.mark.parametrize("text", ["I cannot tell.\nNote: no data.\nSorry.", "a: &a [x]\nb: [*a, *a]"])
def test_prose_and_aliases_are_not_fields(text):
    with pytest.raises(ValueError, match="no JSON or YAML"):
        read_fields(text)


@given(
    st.lists(
        st.sampled_from(
            ["a: ", "\n", "  ", "- ", "```", "{", "}", "[", "]", '"', "1", "&a", "*a", "\ud83d", "? "]
        )
    )
)
def test_any_text_gives_storable_fields_or_a_value_error(parts):
    with suppress(ValueError):
        assert to_json(read_fields("".join(parts))).startswith("{")


@pytest.mark.parametrize(
    "text",
    [
        "Draft {\"total\": 1}, but in the end {'total': 2}",
        'Draft {"total": 1}, but in the end {total: 2}',
        'Draft {"total": 1}, but in the end\n```json\n{\n  // net\n  "total": 2}\n```',
        'Draft {"total": 1}, but in the end\n```json\n{',
        '{lines: [{"amount": 1}], total: 5}',
        '{\'vendor\': {"name": "Acme"}}',
    ],
)
def test_no_draft_or_part_stands_in_for_an_object_that_is_nearly_json(text):
    for read in (read_json, read_fields):
        with pytest.raises(ValueError, match="JSON"):
            read(text)
