"""Finds the picks of an earlier rule that the present one might not make. They are no damage."""

from collections.abc import Iterator

from kbest_tui.model.candidates import CandidateSet
from kbest_tui.model.checks import SOURCE, oracles_for
from kbest_tui.model.events import AnyEvent, Decision, Undo
from kbest_tui.model.settings import Settings
from kbest_tui.model.verdicts import RULE_VERSION, Verdicts
from kbest_tui.rules.rule import apply_rule
from kbest_tui.rules.source import check_source
from kbest_tui.session.verify.files import Finding
from kbest_tui.text.matching import Haystack


class EarlierPicks:
    """The doubtful picks of an earlier rule that no event has withdrawn. Iterate after noting all events."""

    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._findings: dict[str, Finding] = {}
        self._withdrawn: set[str] = set()

    def doubts(self, pick: Decision, compared: CandidateSet, verdicts: Verdicts) -> bool:
        """Whether the present rule might not make a pick. The source check is made afresh."""
        oracles = oracles_for(compared, self._settings)
        schemas = {oracle.name for oracle in oracles if oracle.kind == "schema"}
        declared = pick.declarations(has_source=bool(compared.source))
        renewed = {key: tuple(v for v in own if v.oracle != SOURCE.name) for key, own in verdicts.items()}
        if any(oracle.kind == "source" and not oracle.advisory for oracle in oracles):
            source = Haystack(compared.source)
            for candidate in compared.candidates:
                renewed[candidate.key] += (check_source(candidate, source, declared),)
        ruling = apply_rule(compared, renewed, pick.on_tie, declared)
        own = verdicts[pick.winner]
        return not (ruling and ruling.winner == pick.winner) or any(
            verdict.oracle in schemas and verdict.rule_version < RULE_VERSION for verdict in own
        )

    def note(self, file: str, line: int, event: AnyEvent, *, doubtful: bool) -> None:
        """Takes each event, and whether `doubts` holds of it."""
        if doubtful:
            what = (
                f"the pick on set {event.set!r} was made by an earlier rule. `kbest check` rules on it again"
            )
            self._findings[event.id] = Finding(file, line, what, harmless=True)
        if event.by == "rule" and isinstance(event, Decision | Undo):
            self._withdrawn.update(event.supersedes)

    def __iter__(self) -> Iterator[Finding]:
        return (finding for pick, finding in self._findings.items() if pick not in self._withdrawn)
