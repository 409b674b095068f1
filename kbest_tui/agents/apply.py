"""Lands a set's winner in the user's working tree, and never a second of its candidates."""

from pathlib import Path

from kbest_tui.git.checkout import checkout
from kbest_tui.git.landing import fits, holds, land
from kbest_tui.git.patching import DoesNotApply
from kbest_tui.git.repository import base_at, located
from kbest_tui.model.candidates import Base, Candidate
from kbest_tui.model.errors import KbestError
from kbest_tui.model.events import Apply, undone
from kbest_tui.oracles.files import with_fingerprint
from kbest_tui.review.decide import undo
from kbest_tui.rules.answers import answer_key, is_empty
from kbest_tui.session.snapshot import SetSnapshot
from kbest_tui.session.store import Session

_NAMED = 5


def chosen_snapshot(session: Session, set_id: str | None) -> SetSnapshot:
    """The set may go unnamed where it is the only one."""
    if set_id is not None:
        return session.snapshot(set_id)
    sets = session.sets.page(_NAMED + 1)
    if len(sets) == 1:
        return session.snapshot(sets[0].id)
    names = ", ".join([*(summary.id for summary in sets[:_NAMED]), *["..."] * (len(sets) > _NAMED)])
    raise KbestError(
        f"{session.path.name} has " + (f"several sets. Name one: {names}" if sets else "no sets.")
    )


def base_here(session: Session, snapshot: SetSnapshot, folder: Path | None) -> Base:
    """The repository named, else the one we are in if it has the base commit, else the one on record."""
    base = snapshot.set.base
    return located(base, folder, Path(), Path(base.repo), session.path) if base else base_at(folder or Path())


def apply(
    session: Session, snapshot: SetSnapshot, key: str, base: Base, message: str | None, who: str
) -> None:
    winner, repo = snapshot.set.candidate(key), Path(base.repo)
    if not winner.patch or is_empty(winner):
        raise KbestError("the winner changes nothing, so there is nothing to apply.")
    with session.lock():
        session.refresh()
        events = session.events_of(snapshot.set.id)
        taken_back, answer = undone(events), answer_key(winner)
        applied = [e.winner for e in events if isinstance(e, Apply) and e.id not in taken_back]
        if _is_in(base, winner, applied) and holds(repo, winner.patch):
            raise KbestError(f"the winner is in {repo} already.")
        rivals = (c for c in snapshot.set.candidates if answer_key(c) != answer)
        if any(_is_in(base, rival, applied) for rival in rivals):
            raise KbestError(
                f"another candidate of this set is in {repo} already, and kbest never applies two."
                " Take that one out first, with `git restore` or `git revert`."
            )
        for oracle in snapshot.settings.oracle if snapshot.standing.by != "person" else ():
            if (
                not oracle.advisory
                and with_fingerprint(oracle, session.path).fingerprint != oracle.fingerprint
            ):
                raise KbestError(
                    f"a file of the oracle {oracle.name} has changed since the winner passed it."
                    " Run `kbest check` on this session first."
                )
        # On record first, so that no failure can leave a patch in the tree unrecorded.
        [event] = session.record(Apply(who=who, by="person", set=snapshot.set.id, winner=key))
        try:
            land(repo, winner.patch, message)
        except KbestError as error:
            undo(session, event)
            if isinstance(error, DoesNotApply):
                raise KbestError(
                    f"the winner no longer fits {repo}, so nothing was changed:\n{error}"
                ) from error
            raise


def _is_in(base: Base, candidate: Candidate, applied: list[str]) -> bool:
    """One that kbest applied counts, however it has been edited since, until it would fit again."""
    repo, patch = Path(base.repo), candidate.patch
    if not patch or is_empty(candidate):
        return False
    if not holds(repo, patch):
        return candidate.key in applied and not fits(repo, patch)
    # Some patches can be reversed without having been applied, such as one that adds a line seen elsewhere.
    with checkout(base) as untouched:
        return candidate.key in applied or not holds(untouched, patch)
