"""A page of tracks that scroll, wrap and can be searched."""

from collections.abc import Callable, Sequence

from kbest_tui.layout.jumps import jump
from kbest_tui.layout.scroll_groups import ScrollGroup, Viewport
from kbest_tui.model.encoding import encodable
from kbest_tui.model.errors import KbestError
from kbest_tui.text.cells import counted
from kbest_tui.ui.actions import action
from kbest_tui.ui.page import Page
from kbest_tui.ui.prompts import Prompt
from kbest_tui.ui.shell import Shell

_SIDESTEP = 12


class Scrolling(Page):
    def __init__(self, shell: Shell) -> None:
        super().__init__(shell)
        self.wrap = True
        self.shift = 0
        self.search = ""

    def tracks(self) -> list[tuple[ScrollGroup, Viewport]]:
        """Those that the keys move, as last drawn."""
        raise NotImplementedError

    def before_search(self) -> None:
        """A chance to bring out what is hidden."""

    def viewport(self, width: int, height: int) -> Viewport:
        return Viewport(width, height, wrap=self.wrap, shift=self.shift, search=self.search)

    def jump_to(
        self, blocks: Callable[[ScrollGroup, Viewport], Sequence[int]], role: str, forward: bool
    ) -> tuple[int, int]:
        """Each track goes to its own next one. Says which that is, of how many, where there are most."""
        reached = [(0, 0)]
        for track, viewport in self.tracks():
            found = blocks(track, viewport)
            reached.append(
                (jump(track, viewport._replace(search=self.search), found, role, forward=forward), len(found))
            )
        return max(reached, key=lambda place: place[1])

    def copy(self, text: str, what: str) -> None:
        self.shell.copy(encodable(text))
        self.say(f"Copied {what}: {counted(len(text), 'character')}, if the terminal allows it.")

    @action("down", "j", "up", "k", group="Move", help="Scroll")
    def scroll(self, key: str) -> None:
        for track, viewport in self.tracks():
            track.scroll(1 if key in ("down", "j") else -1, viewport)

    @action("pagedown", " ", "pageup", group="Move", help="Scroll by a screen")
    def scroll_screen(self, key: str) -> None:
        for track, viewport in self.tracks():
            track.scroll(max(viewport.height - 1, 1) * (-1 if key == "pageup" else 1), viewport)

    @action("g", "home", "G", "end", group="Move", help="Go to the top, or the bottom")
    def scroll_to_end(self, key: str) -> None:
        for track, _ in self.tracks():
            track.to_end(last=key in ("G", "end"))

    @action("/", group="Move", label="search", help="Search the text")
    def ask_search(self) -> None:
        self.mode = Prompt("Search", self._search_for, "find")

    @action("n", "N", group="Move", help="Go to the next match, or the one before")
    def next_match(self, key: str) -> None:
        if not self.search:
            raise KbestError("Nothing is being searched for. / starts a search.")
        at, of = self.jump_to(
            lambda track, viewport: track.matches(self.search, viewport.panes), "found", key == "n"
        )
        self.say(f"Match {at:,} of {of:,}" if of else "No match on this screen.")

    @action("w", group="View", label="wrap", help="Wrap long lines, or cut them")
    def switch_wrap(self) -> None:
        self.wrap, self.shift = not self.wrap, 0
        self.say("Long lines wrap." if self.wrap else "Long lines are cut at …; < and > move sideways.")

    @action("<", ">", group="View", help="Move sideways while lines are cut")
    def sidestep(self, key: str) -> None:
        if self.wrap:
            raise KbestError("Long lines wrap, so nothing lies to the side. w cuts them instead.")
        self.shift = max(self.shift + (_SIDESTEP if key == ">" else -_SIDESTEP), 0)

    def _search_for(self, words: str) -> None:
        self.search = words
        if self.search:
            self.before_search()
            self.next_match("n")
