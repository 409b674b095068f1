"""Divides conversations between a set and its candidates, and gives each part its plain text."""

from collections.abc import Sequence
from itertools import takewhile

from msgspec.structs import replace

from kbest_tui.intake.chat import Turns
from kbest_tui.model.candidates import Candidate, Message


def divided(opening: Turns, candidates: Sequence[Candidate]) -> tuple[Turns, list[Candidate]]:
    """The turns that the set holds, and its candidates with only their own turns and with their text.

    `opening` is the brief, if that came as messages.
    """
    threads = [candidate.messages for candidate in candidates]
    whole = list(filter(_is_whole, threads))
    if whole and (shared := _shared_opening(whole)):
        opening = shared
        threads = [thread[len(shared) :] if _is_whole(thread) else thread for thread in threads]
    elif _are_questions(opening, threads):
        threads = [_interleaved(opening[1:], thread) for thread in threads]
        opening = opening[:1]
    return opening, list(map(_with_turns, candidates, threads))


def plain_text(turns: Turns) -> str:
    """The turns as one text, without reasoning. If there are several, each follows its speaker's name."""
    if len(turns) == 1:
        return turns[0].text
    return "\n\n".join(f"[{turn.role}]\n{turn.text}" for turn in turns)


def _is_whole(thread: Turns) -> bool:
    """Whether a candidate is a conversation from its start, and not only the reply."""
    return bool(thread) and thread[0].role in ("system", "user")


def _shared_opening(threads: Sequence[Turns]) -> Turns:
    """The turns that all threads start with, however they are spaced, up to the last that a user wrote."""
    same = takewhile(
        lambda turns: len({(turn.role, *turn.text.split()) for turn in turns}) == 1,
        zip(*threads, strict=False),
    )
    asked = [count for count, turns in enumerate(same, 1) if turns[0].role == "user"]
    return threads[0][: max(asked, default=0)]


def _are_questions(opening: Turns, threads: Sequence[Turns]) -> bool:
    """Whether the brief lists questions and the candidates list a reply to each, as in MT-Bench."""
    return (
        len(opening) > 1
        and all(turn.role == "user" for turn in opening)
        and all(turn.role == "assistant" for thread in threads for turn in thread)
        and max(map(len, threads)) == len(opening)
    )


def _interleaved(later_questions: Turns, replies: Turns) -> Turns:
    pairs = zip(later_questions, replies[1:], strict=False)
    return (*replies[:1], *(turn for pair in pairs for turn in pair))


def _with_turns(candidate: Candidate, turns: Turns) -> Candidate:
    """A lone reply that is no more than its text is kept as just that."""
    if not candidate.messages:
        return candidate
    text = _answer(turns) if candidate.text is None else candidate.text
    return replace(candidate, text=text, messages=() if turns == (Message("assistant", text),) else turns)


def _answer(turns: Turns) -> str:
    """What checks read: a whole exchange with a user, or else what follows the last result of a tool."""
    if any(turn.role in ("system", "user") for turn in turns):
        return plain_text(turns)
    last = list(takewhile(lambda turn: turn.role != "tool", reversed(turns)))[::-1]
    return "\n\n".join(turn.text for turn in last or turns if turn.text and turn.role != "tool")
