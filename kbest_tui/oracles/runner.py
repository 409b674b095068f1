"""Puts checks to their oracles."""

from collections.abc import Iterable, Iterator
from contextlib import ExitStack, closing
from functools import cache, lru_cache
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING, Self

from msgspec.structs import replace

from kbest_tui.model.checks import Check
from kbest_tui.model.settings import Oracle
from kbest_tui.model.verdicts import Verdict
from kbest_tui.oracles.files import home_of, require_files
from kbest_tui.oracles.reported import check_reported
from kbest_tui.oracles.source import check_source
from kbest_tui.text.matching import Haystack

if TYPE_CHECKING:
    from kbest_tui.oracles.schema import Schema


class Runner:
    """Loads nothing that no check calls for."""

    def __init__(self, session: Path, jobs: int) -> None:
        self._session = session
        self._jobs = jobs
        self._haystack = lru_cache(maxsize=1)(Haystack)
        self._schema = cache(self._load_schema)
        self._stack = ExitStack()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._stack.close()

    def at_once(self, check: Check) -> Verdict:
        """For an oracle that runs no code."""
        if check.oracle.kind == "source":
            verdict = check_source(check.candidate.content, self._haystack(check.set.source))
        elif check.oracle.kind == "schema":
            verdict = self._schema(check.oracle).check(check.candidate.content)
        else:
            verdict = check_reported(check.candidate, check.oracle.target)
        return _signed(verdict, check)

    def in_parallel(self, checks: Iterable[Check]) -> Iterator[tuple[Check, Verdict]]:
        """For those that do. `checks` is read only a little ahead of the workers."""
        remaining = iter(checks)
        if (first := next(remaining, None)) is None:
            return
        from kbest_tui.oracles.code_runner import CodeOracleRunner
        from kbest_tui.process.pool import Pool

        pool = Pool(self._jobs)
        trials = self._stack.enter_context(closing(CodeOracleRunner(self._session, pool.cancel)))
        self._stack.enter_context(pool)
        for check, verdict in pool.map(trials.run, chain([first], remaining), ahead=16 * self._jobs):
            yield check, _signed(verdict, check)

    def _load_schema(self, oracle: Oracle) -> "Schema":
        from kbest_tui.oracles.schema import Schema

        home = home_of(oracle, self._session)
        require_files(oracle, home)
        return Schema(home / oracle.target)


def _signed(verdict: Verdict, check: Check) -> Verdict:
    return replace(verdict, oracle=check.oracle.name, id=check.id)
