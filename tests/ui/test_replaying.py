import time
from pathlib import Path

from tests.support.cli import add_sets, kbest
from tests.support.screen import Screen

FRUIT = {"candidates": ["apple", "banana", "cherry"]}


def panes(screen):
    return [row for row in screen.text.split("\n") if row.startswith(("│", "┃"))][:4]


def test_a_decision_is_shown_as_it_was_seen_after_sets_markers_and_oracles_change(review):
    reported = [{"name": "tests", "status": "pass", "detail": "all green"}]
    screen = review({"candidates": [{"text": "I am ChatGPT. apple", "checks": reported}, "banana", "cherry"]})
    seen = panes(screen)
    screen.keys("dlater<enter>")
    add_sets([{"id": "s1", "candidates": ["damson"]}], "--marker", "banana", "--trust", "tests")

    replay = Screen("replay")
    assert panes(replay) == seen
    assert "ann deferred" in replay.text
    assert "later" in replay.text


def test_undos_and_resolutions_appear_in_place(review):
    review(FRUIT).keys("xno<enter>udhm<enter>")
    Screen("resolve", who="bob").pick("apple", "crisp")
    replay = Screen("replay")
    outcomes = [replay.keys(key).text for key in ("", "l", "l", "l")]
    expected = ["later undone", "undid the decision that found none right", "ann deferred", "bob resolved it"]
    assert all(words in text for words, text in zip(expected, outcomes, strict=True))
    assert "PICK" in outcomes[-1]
    assert "last event" in replay.keys("l").text


def test_jump_filter_and_the_timeline(review):
    review(FRUIT, FRUIT, FRUIT).keys("1one<enter>1two<enter>1three<enter>")
    replay = Screen("replay")
    assert "event 3 of 3   s3" in replay.keys(":3<enter>").text
    assert "event 2 of 3   s2" in replay.keys("Ok<enter>").text
    assert "event 1 of 1   s3" in replay.keys("Fthree<enter>").text
    assert "No event matches" in replay.keys("Fabsent<enter>").text


def test_play_shows_each_set_and_then_its_outcome(review, monkeypatch):
    review(FRUIT, FRUIT).keys("1first<enter>1second<enter>")
    replay, clock = Screen("replay").keys("p"), time.monotonic
    frames = []
    for later in (10, 20):
        monkeypatch.setattr(time, "monotonic", lambda later=later: clock() + later)
        frames.append(replay.tick().text)
    assert [("event 2 of 2" in text, "second" in text) for text in frames] == [(True, False), (True, True)]


def test_the_winner_is_on_screen_however_many_there_were(review):
    review({"candidates": [f"answer {n} " * 9 for n in range(20)]}).keys("llll3far off<enter>")
    assert "PICK" in Screen("replay", size=(80, 24)).text


def test_replay_changes_nothing_and_names_no_author():
    Path("claude.md").write_text("one")
    Path("gemini.md").write_text("two")
    kbest("add", "claude.md", "gemini.md", "-s", "s")
    kbest("decide", "s", kbest("show", "s").stdout.split()[1], "--pick", "A", "--why", "shorter")

    def files():
        return {
            path: (path.stat().st_mtime_ns, path.is_file() and path.read_bytes())
            for path in Path("s").rglob("*")
        }

    before = files()
    text = Screen("replay").text + kbest("replay", "s", "--text").stdout
    assert "shorter" in text
    assert "claude" not in text
    assert "gemini" not in text
    assert files() == before


def test_a_jump_takes_any_text(review):
    review({"candidates": ["apple", "banana"]}).keys("1why<enter>")
    screen = Screen("replay")
    assert "event 1 of 1" in screen.keys(f":{' ' * 20}1<enter>").text
    assert "Give a number" in screen.keys(":").paste("1".zfill(20) * 300).keys("<enter>").text
