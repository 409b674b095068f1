"""Pictures of the first screen. `pytest --snapshot-update` takes them anew."""

import pytest

from kbest_tui import demo
from kbest_tui.demo.session import open_demo
from kbest_tui.ui.app import KbestApp
from tests.support.screen import Screen, seeded


@pytest.mark.parametrize("theme", ["dark", "light", "plain"])
@pytest.mark.parametrize(("size", "keys"), [((80, 24), "1"), ((160, 48), "ss")], ids=["80x24", "160x48"])
def test_review(snap_compare, size, keys, theme):
    open_demo(seeded("demo")).close()
    screen = Screen(folder="demo", size=size, theme=theme, welcome=demo.WELCOME)
    assert snap_compare(KbestApp(screen.shell), terminal_size=size, press=list(keys))
