"""The two ways to put a set to a judge: the prompts of each, and what the replies add up to."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

from kbest_tui.judges.prompts import APPROVE, NONE, REJECT, comparison, inspection
from kbest_tui.model.blind import BlindSet, Pane
from kbest_tui.model.events import Reply

ASPECTS = {
    "correctness": "Is it right, and does it do all that the brief asks?",
    "security": "Is it free of vulnerabilities, leaks and harmful effects?",
    "simplicity": "Is it as plain as the brief allows, with nothing needless?",
}


class JudgePrompt(NamedTuple):
    """One call's prompt, and the last lines that count as a reply to it."""

    prompt: str
    votes: tuple[str, ...]


class Conclusion(NamedTuple):
    """What a judge's replies on one set add up to."""

    outcome: Literal["pick", "none", "tie", "error"]
    rationale: str
    winner: str = ""
    flipped: bool = False


class BothOrders:
    """Compares all the candidates, then compares them again in an order that moves every one."""

    suffix = ""
    """What follows the judge's name in the log, so that each method's advice is kept apart."""
    fewest = 2
    """How many different answers a set needs. A lone one would stand first in both orders."""

    def prompts(self, view: BlindSet) -> list[JudgePrompt]:
        votes = (*(pane.label for pane in view.panes), NONE)
        return [
            JudgePrompt(comparison(view, [pane.content for pane in order]), votes)
            for order in _two_orders(view.panes)
        ]

    def conclusion(self, view: BlindSet, replies: Sequence[Reply]) -> Conclusion:
        if unread := [reply for reply in replies if not reply.vote]:
            return Conclusion("error", f"A reply did not end with a WINNER line:\n{unread[0].text}")
        places = {pane.label: place for place, pane in enumerate(view.panes)}
        winner, second_winner = (
            order[places[reply.vote]].keys[0] if reply.vote in places else ""
            for order, reply in zip(_two_orders(view.panes), replies, strict=True)
        )
        if winner != second_winner:
            return Conclusion("tie", "It changed its answer when the order changed.", flipped=True)
        return Conclusion("pick" if winner else "none", replies[0].text, winner)


def _two_orders(panes: Sequence[Pane]) -> tuple[Sequence[Pane], Sequence[Pane]]:
    """Return the order given and its reverse, or a rotation where reversing would leave a middle pane."""
    half = len(panes) // 2
    return panes, [*panes[half:], *panes[:half]] if len(panes) % 2 else panes[::-1]


@dataclass(frozen=True)
class Panel:
    """Has each candidate inspected alone, once for each aspect. An aspect is NAME or NAME=QUESTION."""

    aspects: tuple[str, ...] = tuple(ASPECTS)

    suffix = " panel"
    fewest = 1

    def prompts(self, view: BlindSet) -> list[JudgePrompt]:
        return [
            JudgePrompt(inspection(view, pane.content, f"{name}. {question}".strip()), (APPROVE, REJECT))
            for pane in view.panes
            for name, question in self._described().items()
        ]

    def conclusion(self, view: BlindSet, replies: Sequence[Reply]) -> Conclusion:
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
