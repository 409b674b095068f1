"""The two ways to put a set to a judge: the questions of each, and what the replies add up to."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

from kbest_tui.judges.prompts import APPROVE, NONE, REJECT, comparison, inspection
from kbest_tui.model.blind import BlindSet
from kbest_tui.model.events import Reply

ASPECTS = {
    "correctness": "Is it right, and does it do all that the brief asks?",
    "security": "Is it free of vulnerabilities, leaks and harmful effects?",
    "simplicity": "Is it as plain as the brief allows, with nothing needless?",
}


class JudgePrompt(NamedTuple):
    prompt: str
    votes: tuple[str, ...]


class Conclusion(NamedTuple):
    outcome: Literal["pick", "none", "tie", "error"]
    rationale: str
    winner: str = ""
    flipped: bool = False


class BothOrders:
    """Compares all the candidates, then compares them again in reverse."""

    suffix = ""
    fewest = 2
    """A lone candidate stands first in both orders."""

    def questions(self, view: BlindSet) -> list[JudgePrompt]:
        contents = [pane.content for pane in view.panes]
        votes = (*(pane.label for pane in view.panes), NONE)
        return [JudgePrompt(comparison(view, order), votes) for order in (contents, contents[::-1])]

    def finding(self, view: BlindSet, replies: Sequence[Reply]) -> Conclusion:
        forward, backward = replies
        if unread := [reply for reply in replies if not reply.vote]:
            return Conclusion("error", f"A reply did not end with a WINNER line:\n{unread[0].text}")
        labels, keys = [pane.label for pane in view.panes], [pane.keys[0] for pane in view.panes]
        winner = dict(zip(labels, keys, strict=True)).get(forward.vote, "")
        if winner != dict(zip(labels, reversed(keys), strict=True)).get(backward.vote, ""):
            return Conclusion("tie", "It changed its answer when the order was reversed.", flipped=True)
        return Conclusion("pick" if winner else "none", forward.text, winner)


@dataclass(frozen=True)
class Panel:
    """Has each candidate inspected alone, once for each aspect. An aspect is NAME or NAME=QUESTION."""

    aspects: tuple[str, ...] = tuple(ASPECTS)

    suffix = " panel"
    fewest = 1

    def questions(self, view: BlindSet) -> list[JudgePrompt]:
        return [
            JudgePrompt(inspection(view, pane.content, f"{name}. {question}".strip()), (APPROVE, REJECT))
            for pane in view.panes
            for name, question in self._described().items()
        ]

    def finding(self, view: BlindSet, replies: Sequence[Reply]) -> Conclusion:
        given = iter(replies)
        votes = [{name: next(given).vote for name in self._described()} for _ in view.panes]
        rationale = "\n".join(
            f"{pane.label}: " + ", ".join(f"{name} {vote or 'unreadable'}" for name, vote in cast.items())
            for pane, cast in zip(view.panes, votes, strict=True)
        )
        least = [sum(vote == APPROVE for vote in cast.values()) for cast in votes]
        most = [sum(vote != REJECT for vote in cast.values()) for cast in votes]
        leader = least.index(max(least))
        # An unreadable reply is no rejection, so a winner must lead whatever it might have meant.
        if least[leader] > max([0, *most[:leader], *most[leader + 1 :]]):
            return Conclusion("pick", rationale, view.panes[leader].keys[0])
        return Conclusion("error" if least != most else "tie" if least[leader] else "none", rationale)

    def _described(self) -> dict[str, str]:
        parts = (map(str.strip, aspect.partition("=")) for aspect in self.aspects)
        return {name: question or ASPECTS.get(name.lower(), "") for name, _, question in parts}


Method = BothOrders | Panel
