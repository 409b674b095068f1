"""Which tries a race is made of, and when it stops."""

import random
from collections.abc import Iterable, Sequence

from msgspec.structs import replace

from kbest_tui.agents.attempt import Agent, Try
from kbest_tui.model.candidates import Candidate, CandidateSet
from kbest_tui.model.events import Race
from kbest_tui.model.settings import TieBreak
from kbest_tui.model.tries import TRY, fault_of
from kbest_tui.model.verdicts import Verdicts
from kbest_tui.rules.answers import answer_identity, is_empty
from kbest_tui.rules.rule import apply_rule


def line_up(agents: Sequence[Agent], framings: Sequence[str], cap: int) -> list[list[Try]]:
    """Rounds in which every agent has one try, with the framings in turn. The last may be cut short."""
    angles = list(dict.fromkeys(framings)) or [""]
    return [
        [Try(agent, angles[n % len(angles)], n // len(angles) + 1) for agent in agents[: cap - start]]
        for n, start in enumerate(range(0, cap, len(agents)))
    ]


def still_owed(rounds: Iterable[list[Try]], present: Iterable[Candidate]) -> list[Try]:
    """The tries that have not run to their end.

    Each round is shuffled, so that when a result comes does not tell whose it is, and a race that stops
    early favours nobody.
    """
    had = {candidate.meta.get(TRY) for candidate in present if not fault_of(candidate)}
    return [turn for tries in rounds for turn in random.sample(tries, len(tries)) if turn.id not in had]


def has_winning_pass(candidate_set: CandidateSet, verdicts: Verdicts, on_tie: TieBreak) -> bool:
    """Whether the rule would pick one of the candidates if it had no rival."""
    alone = (replace(candidate_set, candidates=(candidate,)) for candidate in candidate_set.candidates)
    return any(ruling and ruling.winner for ruling in (apply_rule(one, verdicts, on_tie) for one in alone))


def out_of_patience(rule: Race, candidates: Sequence[Candidate]) -> bool:
    """Whether too many candidates in a row, in order of arrival, were empty or repeated an earlier one."""
    seen: set[str] = set()
    stale = 0
    for candidate in candidates:
        new = not is_empty(candidate) and (key := answer_identity(candidate)) not in seen
        if new:
            seen.add(key)
        stale = 0 if new else stale + 1
    return 0 < rule.patience <= stale
