"""Reads the `kbest.toml` at a repository's top, which saves a race's agents, checks and setup."""

import re
from collections import Counter
from pathlib import Path
from typing import Annotated

import msgspec
from msgspec import Meta, Struct

from kbest_tui.agents.attempt import Agent
from kbest_tui.check.config import config_error, settings_in, tables_of
from kbest_tui.session.declare import SettingsUpdate

FILE = "kbest.toml"
AGENT_NAME = re.compile(r"[\w.:/@+-]+")


class _RaceKeys(Struct):
    agent: tuple[Agent, ...] = ()
    check: str | tuple[str, ...] = ()
    setup: str = ""
    carry: str | tuple[str, ...] = ()
    exclude: str | tuple[str, ...] = ()
    check_jobs: Annotated[int, Meta(ge=1, le=1024)] | None = None


class Project(Struct, frozen=True):
    """What a repository has saved for its races."""

    agents: tuple[Agent, ...] = ()
    declared: SettingsUpdate = SettingsUpdate()
    setup: str = ""
    carry: tuple[str, ...] = ()
    exclude: tuple[str, ...] = ()
    check_jobs: int | None = None


def read_project(repo: Path) -> Project | None:
    """The repository's `kbest.toml`, if it has one. Besides its own keys, it takes those of --config."""
    file = repo / FILE
    if not file.is_file():
        return None
    try:
        tables = tables_of(file)
        own = {key: tables.pop(key) for key in _RaceKeys.__struct_fields__ if key in tables}
        _refuse_misplaced(own.get("agent"))
        keys = msgspec.convert(own, _RaceKeys)
        _validate(keys.agent)
        checks = [
            {"name": f"check-{number}" if number > 1 else "check", "command": line}
            for number, line in enumerate(_listed(keys.check), 1)
        ]
        if checks and isinstance(oracles := tables.get("oracle", []), list):
            tables["oracle"] = [*checks, *oracles]
        declared = settings_in(tables, repo)
    except ValueError as error:
        raise config_error(
            file, error, (*_RaceKeys.__struct_fields__, *Agent.__struct_fields__), "agents"
        ) from error
    return Project(
        keys.agent, declared, keys.setup, _listed(keys.carry), _listed(keys.exclude), keys.check_jobs
    )


def _refuse_misplaced(agents: object) -> None:
    """Refuse a top-level key that follows `[[agent]]`, as TOML gives it to that agent."""
    for agent in agents if isinstance(agents, list) else ():
        for key in _RaceKeys.__struct_fields__:
            if isinstance(agent, dict) and key in agent:
                raise ValueError(f"`{key}` belongs above the first [[agent]]")


def _validate(agents: tuple[Agent, ...]) -> None:
    for agent in agents:
        if not AGENT_NAME.fullmatch(agent.name):
            raise ValueError(f"the agent's name {agent.name!r} must be one word")
        if not agent.command.strip():
            raise ValueError(f"the agent {agent.name} has no command")
    for name, count in Counter(agent.name for agent in agents).items():
        if count > 1:
            raise ValueError(f"{count} agents are named {name}")


def _listed(value: str | tuple[str, ...]) -> tuple[str, ...]:
    return (value,) if isinstance(value, str) else value
