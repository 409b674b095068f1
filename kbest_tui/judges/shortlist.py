"""Narrows a blind set to the candidates that are worth a judge's time."""

from collections.abc import Mapping

from msgspec.structs import replace

from kbest_tui.model.blind import BlindSet, Pane, label
from kbest_tui.rules.answers import is_empty


def shortlist(view: BlindSet, answers: Mapping[str, str]) -> BlindSet:
    """One pane for each answer that has not failed and is not empty, labelled afresh and with no verdicts.

    A repeated answer would sway the judge by its votes, and could stand first in both orders. `answers`
    has each candidate's `answer_identity` from before masking, in input order.
    """
    rank = {key: position for position, key in enumerate(answers)}
    speakers: dict[str, Pane] = {}
    for pane in sorted(view.panes, key=lambda pane: (pane.status == "error", rank[pane.keys[0]])):
        if pane.status != "fail" and not is_empty(pane.content):
            speakers.setdefault(answers[pane.keys[0]], pane)
    chosen = {pane.label for pane in speakers.values()}
    panes = [pane for pane in view.panes if pane.label in chosen]
    labels = {pane.label: label(position) for position, pane in enumerate(panes)}
    masks = []
    for mask in view.masks:
        owner, in_pane, rest = mask.place.partition(".")
        if not in_pane:
            masks.append(mask)
        elif owner in labels and not rest.startswith("verdict."):
            masks.append(replace(mask, place=f"{labels[owner]}.{rest}"))
    return replace(
        view, panes=tuple(Pane(labels[p.label], p.keys, p.content) for p in panes), masks=tuple(masks)
    )
