import pytest

from kbest_tui.text.toml import read_toml

DOTS = "a." * 20_000 + "a"


@pytest.mark.parametrize(
    "text",
    [f"{DOTS} = 1", f"[{DOTS}]", f"x = {{{DOTS} = 1}}", '"a" . ' * 20_000 + "a = 1", "x = " + "[" * 20_000],
    ids=["key", "header", "inline", "quoted", "lists"],
)
def test_deep_nesting_is_refused(text):
    with pytest.raises(ValueError, match="nested more than"):
        read_toml(text)


@pytest.mark.parametrize("quote", ['"', "'", '"""', "'''"])
def test_dots_in_text_and_comments_are_no_key(quote):
    assert read_toml(f"# {DOTS}\nx = {quote}{DOTS} = 1{quote}") == {"x": f"{DOTS} = 1"}
