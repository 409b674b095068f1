import os
import re
import shutil
from collections import Counter

import pytest

from tests.showcase import recordings
from tests.showcase.scenes import SCENES, SCREENSHOTS
from tests.support.cli import exported, kbest
from tests.support.screen import Screen, seeded

OUTCOMES = {
    "extraction": {("picked", "rule"): 15, ("picked", "person"): 5, ("none", "person"): 4},
    "code": {("picked", "person"): 1},
    "prose": {("picked", "person"): 1},
}


def outcomes(folder):
    return Counter((row["state"], row["by"]) for row in exported(folder).values())


@pytest.mark.parametrize("name", OUTCOMES)
def test_a_stored_sample_opens_whole_verifies_and_replays(name):
    """The samples are in format 1, so this also holds later releases to reading it."""
    shutil.copytree(recordings.SAMPLES / name, name, ignore=shutil.ignore_patterns(".index"))
    kbest("verify", name)
    assert outcomes(name) == OUTCOMES[name]
    screen = Screen("replay", name).keys("<home>")
    frames = [screen.text]
    while "last event" not in screen.keys("l").text:
        frames.append(screen.text)
    assert len(frames) == len(screen.session.timeline())
    assert "Scripted" in frames[-1]
    assert not any("cannot be shown" in frame for frame in frames)


@pytest.mark.parametrize("name", OUTCOMES)
def test_its_script_still_comes_to_the_same_end(name, monkeypatch):
    monkeypatch.setenv("PATH", os.environ["PATH"])
    getattr(recordings, name)(seeded(name))
    assert outcomes(name) == OUTCOMES[name]


@pytest.mark.parametrize("name", SCENES)
def test_a_screenshot_shows_its_scene_as_it_is_now(name):
    """If the last step fails, run `python -m tests.showcase`."""
    reach, must_show = SCENES[name]
    screen = reach()
    assert [words for words in must_show if words not in screen.text] == []

    def words(svg):
        text = "".join(re.findall(r"<text[^>]*>([^<]*)", svg))
        return re.sub(r"&#160;|\s|\d{4}-\d\d-\d\d&#160;\d\d:\d\d", "", text)

    assert words(screen.picture) == words((SCREENSHOTS / f"{name}.svg").read_text(encoding="utf-8"))
