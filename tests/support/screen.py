"""Drives the screens as a user would, with no terminal behind them."""

import re
from pathlib import Path

from msgspec.structs import replace

from kbest_tui.layout.rows import has_role, plain, width_of
from kbest_tui.review.controller import ReviewController
from kbest_tui.review.history import History
from kbest_tui.review.queues import audit_queue, resolve_queue, review_queue
from kbest_tui.session.store import Session
from kbest_tui.ui.replay import Replay
from kbest_tui.ui.review import Review
from kbest_tui.ui.shell import Shell

QUEUES = {
    "review": review_queue,
    "all": lambda session, who: review_queue(session, who, everything=True),
    "resolve": resolve_queue,
    "audit": lambda session, who: audit_queue(session, who, 59),
}


def seeded(folder="s", seed="seed"):
    """An empty session whose shuffles are the same on every run."""
    with Session(Path(folder), create=True) as session:
        session.configure(lambda settings: replace(settings, seed=seed))
    return Path(folder)


class Screen:
    def __init__(self, job="review", folder="s", who="ann", size=(120, 36), theme="dark", welcome=""):
        self.size = size
        self.shell = Shell(*size, theme)
        self.session = Session(Path(folder), read_only=job == "replay")
        if job == "replay":
            self.page = Replay(self.shell, History(self.session))
        else:
            self.controller = ReviewController(self.session, who, QUEUES[job](self.session, who))
            self.page = Review(self.shell, self.controller, welcome)
        self.shell.push(self.page)

    def keys(self, script):
        """Characters are typed as they stand; other keys are named, as in `1why<enter>`."""
        for name, character in re.findall(r"<([a-z0-9+]{2,})>|(.)", script):
            self.shell.press(name or character)
        return self

    def tick(self):
        self.shell.tick()
        self.shell.invalidate()
        return self

    @property
    def rows(self):
        rows = self.shell.frame()
        assert [width_of(row) for row in rows] == [self.size[0]] * self.size[1]
        return rows

    @property
    def text(self):
        return "\n".join(map(plain, self.rows))

    def with_role(self, role):
        """The stretches of text that have it, in reading order."""
        marked = ("".join(run[0] if has_role([run], role) else "\n" for run in row) for row in self.rows)
        return [stretch for row in marked for stretch in row.split("\n") if stretch]

    @property
    def labels(self):
        self.shell.frame()
        return list(self.page.stage.pane_state.on_screen)

    def digit(self, words):
        """The key of the pane on screen whose candidate holds these words."""
        contents = [repr(self.page.stage.view.pane(label).content) for label in self.labels]
        [number] = [number for number, content in enumerate(contents, 1) if words in content]
        return str(number)

    def pick(self, words, why="it is right"):
        return self.keys(f"{self.digit(words)}{why}<enter>")
