"""Opens a set's questions for one reviewer."""

from collections.abc import Iterable
from functools import cache

from kbest_tui.blind.masker import hide
from kbest_tui.blind.view import masker_for
from kbest_tui.model.blind import BlindSet
from kbest_tui.model.encoding import digest
from kbest_tui.model.errors import KbestError
from kbest_tui.model.questions import QuestionState, Response
from kbest_tui.rules.questions import Questionnaire
from kbest_tui.session.snapshot import SetSnapshot


def questionnaire_for(snapshot: SetSnapshot, view: BlindSet, who: str) -> Questionnaire:
    """The set's questions, masked as its view is, and with the options in this reviewer's own order."""
    seed = digest(snapshot.settings.seed, snapshot.set.id, who)
    masker = cache(lambda: masker_for(snapshot.set, snapshot.settings))
    return Questionnaire(view, snapshot.tables, seed, lambda text: hide(text, masker().spans(text)))


def state_after(
    snapshot: SetSnapshot, view: BlindSet, who: str, responses: Iterable[Response]
) -> QuestionState:
    """Where the set's questions stand after these responses."""
    questionnaire = questionnaire_for(snapshot, view, who)
    for number, response in enumerate(responses, 1):
        if not (question := questionnaire.state.question):
            raise KbestError(f"set {view.title!r} has no question {number}, so there is an answer too many.")
        if isinstance(response, int) and response >= len(question.options):
            raise KbestError(
                f"question {number} of set {view.title!r} has only {len(question.options)} options."
            )
        questionnaire.answer(response)
    return questionnaire.state
