import random

import pytest

from kbest_tui.demo.session import open_demo
from kbest_tui.model.events import Decision
from kbest_tui.ui.actions import keymap
from kbest_tui.ui.replay import Replay
from kbest_tui.ui.review import Review
from tests.support.cli import add_sets
from tests.support.screen import Screen, seeded

KEYS = sorted({*keymap(Review), *keymap(Replay), "backspace", "ctrl+w", "é", "日"} - {"ctrl+c"})
KEYS += ["enter", "escape", "1", "2", "s"] * 3
SIZES = [(80, 24), (160, 48), (30, 10), (41, 13), (12, 3), (300, 12)]
ODD = [
    {"id": "empty", "candidates": ["", " ", {"fields": {}}, {"patch": ""}]},
    {
        "id": "alone",
        "source": "\t\x1b 日本語",
        "candidates": [{"text": "日本語" * 99, "quotes": ["日本", ""]}],
    },
    {
        "id": "mixed",
        "candidates": ["a\tb\r\n", {"fields": {"k" * 99: [1, {"": "x\ny"}]}}, {"patch": "no patch"}],
    },
    {"id": "many", "candidates": [{"text": f"👩🏽‍🔧 {n} " * n, "answer": n % 3} for n in range(30)]},
]


@pytest.mark.parametrize("seed", range(8))
def test_no_keys_crash_a_screen_or_decide_without_enter(seed):
    chance = random.Random(seed)
    add_sets(ODD[seed % 4 :], folder=seeded(seed=str(seed)))
    open_demo(seeded(seed=str(seed))).close()
    Screen().keys("dto have something to resolve<enter>")

    for job in ("all", "resolve", "audit", "replay"):
        screen = Screen(job, size=chance.choice(SIZES))
        for _ in range(250):
            key = chance.choice(KEYS)
            if key == "q" and len(screen.shell.pages) == 1:
                screen.size = chance.choice(SIZES)
                screen.shell.resize(*screen.size)
                continue
            confirms, before = (
                key == "enter" and screen.page.is_typing,
                len(screen.session.timeline("person")),
            )
            screen.shell.press(key)
            if chance.random() < 0.1:
                screen.shell.idle()
                screen.shell.click(chance.randrange(screen.size[0]), chance.randrange(screen.size[1] - 1))
            assert screen.rows
            new = map(screen.session.event, screen.session.timeline("person")[before:])
            assert confirms or not any(isinstance(event, Decision) for event in new)
