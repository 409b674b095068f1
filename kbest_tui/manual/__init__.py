"""The manual's pages, for `kbest help` and F1."""

from pathlib import Path
from typing import NamedTuple

TOPICS = (
    "walkthroughs",
    "reviewing",
    "questions",
    "keys",
    "settling",
    "resolving",
    "blinding",
    "sets",
    "importing",
    "conversations",
    "oracles",
    "checks",
    "cluster",
    "values",
    "agents",
    "patches",
    "judges",
    "library",
    "report",
    "ranking",
    "export",
    "sessions",
    "sharing",
    "commands",
    "speed",
    "architecture",
    "changelog",
)


class Topic(NamedTuple):
    """One page of the manual."""

    name: str
    title: str
    text: str


def topic(name: str) -> Topic:
    text = Path(__file__).with_name(f"{name}.md").read_text(encoding="utf-8")
    return Topic(name, text.partition("\n")[0].removeprefix("# "), text)
