import pytest

from kbest_tui.text.reasoning import answer_text


@pytest.mark.parametrize(
    ("text", "answer"),
    [
        ("<think>a</think>\n\nb", "b"),
        ("\n<THINKING>\na\n</THINKING>\n    indented", "\n    indented"),
        ("<think>\n```\n</think>b", "b"),
        ("the prompt opened it\n</think>\n\nb", "b"),
        ("<think>cut off", ""),
        ("Sure.\n<think>a</think>\nb", "Sure.\nb"),
    ],
)
def test_reasoning_is_left_out(text, answer):
    assert answer_text(text) == answer


@pytest.mark.parametrize(
    "text",
    [
        "Use a <think> tag, closed by </think>",
        'reply.split("</think>")[-1]',
        "For example:\n```xml\n<think>\nx\n</think>\n```\n",
    ],
)
def test_an_answer_about_the_tags_is_whole(text):
    assert answer_text(text) == text
