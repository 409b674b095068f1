"""Candidates and the sets they compete in."""

from typing import Any, Literal

from msgspec import Struct

from kbest_tui.model.encoding import digest
from kbest_tui.model.verdicts import Status

MAX_CONTENT_BYTES = 16 * 1024 * 1024
MAX_CANDIDATES = 1_000
MAX_NESTING = 100

Kind = Literal["text", "fields", "patch"]


def is_code(language: str) -> bool:
    return language.lower() not in ("", "text", "txt", "markdown", "md")


class Content(Struct, frozen=True, omit_defaults=True):
    """What a candidate says, with nothing about who said it.

    `text` and `fields` are both set only where the fields were read out of the text.
    """

    text: str | None = None
    fields: dict[str, Any] | None = None
    patch: str | None = None
    answer: str | None = None
    quotes: tuple[str, ...] = ()

    @property
    def kind(self) -> Kind:
        """How it is drawn and compared."""
        if self.fields is not None:
            return "fields"
        return "text" if self.patch is None else "patch"

    @property
    def original(self) -> str | dict[str, Any]:
        """What leaves kbest if this wins."""
        return next((part for part in (self.text, self.patch, self.fields) if part is not None), "")

    @property
    def content(self) -> "Content":
        """A copy that holds no attribute of a subclass."""
        return Content(self.text, self.fields, self.patch, self.answer, self.quotes)


class ReportedCheck(Struct, frozen=True, omit_defaults=True):
    """A result that came with the input, which kbest did not see for itself."""

    name: str
    status: Status
    detail: str = ""


class Candidate(Content, frozen=True, omit_defaults=True):
    """The session gives it a `key`, and an `id` if it has none, when it joins a set."""

    id: str = ""
    key: str = ""
    author: str = ""
    score: float | None = None
    checks: tuple[ReportedCheck, ...] = ()
    meta: dict[str, Any] = {}


class Base(Struct, frozen=True, omit_defaults=True):
    """The state of a repository that a set's patches apply to."""

    repo: str
    commit: str
    folder: str = ""
    """Where agents and checks start, relative to the repository's top."""
    carry: tuple[str, ...] = ()
    """Globs of the ignored files that each checkout gets, besides those in `.worktreeinclude`."""
    uncommitted: str = ""
    """The user's uncommitted work, as a patch on the commit. Candidates apply on top of it."""
    start: str = ""
    """The patch of an earlier round that the agents started from. Every candidate includes it."""

    @property
    def identity(self) -> str:
        """The same for two bases whose checkouts are alike, wherever the repository is."""
        extras = (self.folder, self.carry, self.uncommitted, self.start)
        return digest(self.commit, extras) if any(extras) else self.commit


class CandidateSet(Struct, frozen=True, omit_defaults=True, kw_only=True):
    """Rival answers to one brief. `origin` names the format they came in, unless that is kbest's own."""

    id: str
    brief: str = ""
    source: str = ""
    criteria: str = ""
    language: str = ""
    meta: dict[str, Any] = {}
    base: Base | None = None
    origin: str = ""
    candidates: tuple[Candidate, ...]

    @property
    def compared(self) -> str:
        """Changes when a candidate joins, which is how a decision is known to be out of date."""
        return digest(sorted(candidate.key for candidate in self.candidates))

    def candidate(self, key: str) -> Candidate:
        return next(candidate for candidate in self.candidates if candidate.key == key)


class IncomingSet(Struct, frozen=True):
    """A set on its way into a session. `correct` is its answer key, by position."""

    set: CandidateSet
    correct: tuple[bool | None, ...] = ()
