"""Sample sets. A model wrote them all, with their made-up authors, scores, checks and answer keys."""

from pathlib import Path

FILES = tuple(str(Path(__file__).with_name(name)) for name in ("tour.jsonl", "notes.jsonl"))
OUTPUTS = Path(__file__).with_name("outputs.json")
"""What the Python probe gives for some of the sets, by id, so that the demo need run nothing."""

WELCOME = (
    "Three models answered. Names are hidden and the order is random. "
    "Two pass the check but disagree: press the number of the right one."
)
