"""The rule: pick only what the evidence singles out, and say why not otherwise."""

from collections.abc import Callable

from msgspec import Struct

from kbest_tui.model.calls import call_policy
from kbest_tui.model.candidates import Candidate, CandidateSet, Content
from kbest_tui.model.checks import SOURCE
from kbest_tui.model.settings import Policy, TieBreak
from kbest_tui.model.tries import fault_of
from kbest_tui.model.verdicts import Verdict, Verdicts, overall
from kbest_tui.rules.agreement import agreeing
from kbest_tui.rules.answers import answer_key, answer_keys, is_empty
from kbest_tui.rules.test_changes import touches_tests
from kbest_tui.rules.unchecked import unchecked
from kbest_tui.text.fields import spell
from kbest_tui.text.patch import parse

Merits = dict[str, float]
"""What breaks a tie, by name. More is better."""


class Ruling(Struct, frozen=True):
    """Has a `winner` (a candidate's key) or a `reason`. `why` is fit to show to a blind reviewer."""

    winner: str
    reason: str
    why: str
    tied: bool = False
    """Different answers share the top."""
    agree: int = 0
    """If the winner is owed to agreement and not to the checks, how many had to agree."""


def tie_break(candidate_set: CandidateSet, policy: Policy) -> TieBreak:
    """A call has already acted on its own policy, so the session's does not replace it."""
    on_tie: TieBreak = call_policy(candidate_set).get("on_tie", policy.on_tie)
    return on_tie


def agreement_needed(candidate_set: CandidateSet, policy: Policy) -> int:
    """How many candidates must agree for their answer to win, or 0. A call's own number comes first."""
    agree = call_policy(candidate_set).get("agree")
    return agree if isinstance(agree, int) else policy.agree


def apply_rule(
    candidate_set: CandidateSet, verdicts: Verdicts, on_tie: TieBreak, *, agree: int = 0
) -> Ruling | None:
    """The ruling on a set whose verdicts are all in, or None if neither an oracle nor agreement gives one."""
    ruling = _by_checks(candidate_set, verdicts, on_tie)
    if not agree:
        return ruling
    candidates = candidate_set.candidates
    answers = dict(zip((c.key for c in candidates), answer_keys(candidates), strict=True))
    finished = [c for c in candidates if not fault_of(c)]
    group = [c.key for c in agreeing(finished, verdicts, answers, agree)]
    if not group or (ruling and ruling.winner in group and not ruling.tied):
        return ruling
    return Ruling(group[0], "", f"{len(group)} of {len(candidates)} candidates give this answer", agree=agree)


def _by_checks(candidate_set: CandidateSet, verdicts: Verdicts, on_tie: TieBreak) -> Ruling | None:
    """The ruling that the hard oracles give, or None if none has spoken."""
    hard = {c.key: [v for v in verdicts.get(c.key, ()) if v.role == "hard"] for c in candidate_set.candidates}
    if not any(hard.values()):
        return None
    standing = [c for c in candidate_set.candidates if overall(hard[c.key]) != "fail"]
    # Fields that are all empty say "nothing found". That cannot win, but it is a rival to an invented find.
    passers = [c for c in standing if not is_empty(c) or (c.fields and on_tie != "first")]
    # An agent that crashed or ran out of time is no rival to one that finished.
    passers = [c for c in passers if not fault_of(c)] or passers
    if any(overall(hard[c.key]) != "pass" for c in passers):
        return _defer("oracle-error", "an oracle could not run")
    if all(map(is_empty, passers)):
        return _defer("none-pass", "only empty candidates pass" if standing else "no candidate passes")

    answers = {c.key: answer_key(c) for c in passers}
    count = len(set(answers.values()))
    leaders, why = passers, "the only answer that passes"
    if count > 1 and on_tie == "simplest":
        leaders, why = _leaders(passers, _simplicity), f"the simplest of {count} answers that pass"
    elif on_tie in ("best", "first"):
        best = _leaders(passers, lambda c: {v.oracle: v.score for v in hard[c.key] if v.score is not None})
        leaders = best if count > 1 else best or passers
        why = f"the best by oracle score of {count} answers that pass" if count > 1 else why
    at_top = len({answers[c.key] for c in leaders})
    if at_top > 1 and on_tie == "first":
        why = f"the first of {at_top} answers that tie"
    elif at_top != 1 or is_empty(leaders[0]):
        return Ruling("", "several-pass", f"{count} different answers pass", tied=True)

    # A doubt about the leader defers the set. It is no evidence for the runner-up.
    winner = leaders[0]
    by_quotes = any(v.oracle == SOURCE.name for v in hard[winner.key])
    rivals = [c for c in candidate_set.candidates if c is not winner]
    failed = [c for c in rivals if overall(hard[c.key]) == "fail"]
    if fault_of(winner):
        return _defer("unfinished", "the only pass is of an agent that did not finish")
    if touches_tests(parse(winner.patch or "") or ()):
        return _defer("touches-tests", "the passing patch changes tests or their configuration")
    if doubt := _thin_evidence(hard[winner.key], on_tie):
        return doubt
    # Whoever takes the first of tied answers has asked for the leader, doubts and all.
    if on_tie != "first" and (gap := unchecked(winner, rivals, failed, by_quotes)):
        return _defer("unchecked", gap)
    return Ruling(winner.key, "", why, tied=at_top > 1)


def _defer(reason: str, why: str) -> Ruling:
    return Ruling("", reason, why)


def _leaders(passers: list[Candidate], measure: Callable[[Candidate], Merits]) -> list[Candidate]:
    """Those at the top by every measure. Nobody leads if the measures disagree or miss someone."""
    merits = [measure(candidate) for candidate in passers]
    if any(merit.keys() != merits[0].keys() for merit in merits):
        return []
    top = {name: max(merit[name] for merit in merits) for name in merits[0]}
    return [candidate for candidate, merit in zip(passers, merits, strict=True) if merit == top]


def _simplicity(content: Content) -> Merits:
    changes = parse(content.patch or "")
    if changes:
        # A binary change has no size in lines, so it cannot be ranked.
        sized = not any(change.binary for change in changes)
        return {"lines": -sum(max(change.added + change.removed, 1) for change in changes)} if sized else {}
    said = content.original if content.fields is None else content.fields
    return {content.kind: -len(spell(said).strip())}


def _thin_evidence(passes: list[Verdict], on_tie: TieBreak) -> Ruling | None:
    """One pass that shows something is enough, and a bare number does only where the user ranks by it."""
    scored = [verdict for verdict in passes if verdict.score is not None]
    ranking = scored if on_tie in ("best", "first") else []
    if any(not verdict.weak and (verdict in ranking or not verdict.bare) for verdict in passes):
        return None
    if any(verdict.weak for verdict in passes):
        return _defer("weak-oracle", "passing this check shows nothing about the brief")
    if not scored:
        return _defer("unchecked", "nothing has checked the answer")
    return _defer("unchecked", "the oracle gave only a number, with no bar to pass")
