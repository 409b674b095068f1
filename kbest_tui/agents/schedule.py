"""Which tries a race is made of, and when it stops."""

import random
from collections.abc import Iterable, Sequence

from kbest_tui.agents.attempt import Agent, Try, fault_of
from kbest_tui.model.candidates import Candidate, CandidateSet
from kbest_tui.model.events import Race
from kbest_tui.model.verdicts import Verdicts, overall
from kbest_tui.rules.answers import answer_key, is_empty


def line_up(agents: Sequence[Agent], framings: Sequence[str], cap: int) -> list[list[Try]]:
    """Rounds in which every agent has one try, with the framings in turn. The last may be cut short."""
    angles = list(dict.fromkeys(framings)) or [""]
    return [
        [Try(agent, angles[n % len(angles)], n // len(angles) + 1) for agent in agents[: cap - start]]
        for n, start in enumerate(range(0, cap, len(agents)))
    ]


def still_owed(rounds: Iterable[list[Try]], present: Iterable[Candidate]) -> list[Try]:
    """Those that have not run to their end. Each round is shuffled, so that when a result comes does not
    tell whose it is, and a race that stops early favours nobody."""
    had = {candidate.meta.get("try") for candidate in present if not fault_of(candidate)}
    return [turn for tries in rounds for turn in random.sample(tries, len(tries)) if turn.id not in had]


def has_passer(candidate_set: CandidateSet, verdicts: Verdicts) -> bool:
    return any(not is_empty(c) and overall(verdicts[c.key]) == "pass" for c in candidate_set.candidates)


def out_of_patience(rule: Race, candidates: Sequence[Candidate]) -> bool:
    """`candidates` are in order of arrival. An empty one is nothing new."""
    seen: set[str] = set()
    stale = 0
    for candidate in candidates:
        new = not is_empty(candidate) and (key := answer_key(candidate)) not in seen
        if new:
            seen.add(key)
        stale = 0 if new else stale + 1
    return 0 < rule.patience <= stale
