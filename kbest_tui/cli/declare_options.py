"""The flags that change a session's settings."""

from pathlib import Path
from typing import Any, get_args

import click
from msgspec.structs import replace

from kbest_tui.cli.options import gathered
from kbest_tui.model.settings import OnTie, Oracle
from kbest_tui.session.declare import SettingsUpdate, from_flag

_FLAGS = (
    click.option(
        "--check",
        "commands",
        multiple=True,
        metavar="CMD",
        help="Passes on exit 0. {} is the candidate's file; a patch is checked in a checkout.",
    ),
    click.option(
        "--check-fn",
        "functions",
        multiple=True,
        metavar="FILE.py:NAME",
        help="Passes if NAME(candidate, task) returns True.",
    ),
    click.option("--schema", "schemas", multiple=True, metavar="FILE", help="Passes JSON that fits it."),
    click.option(
        "--trust", multiple=True, metavar="NAME", help="Believe the input's own result of this name."
    ),
    click.option(
        "--advisory", multiple=True, metavar="NAME", help="Show this oracle, but let it not decide."
    ),
    click.option("--min-score", type=float, metavar="X", help="What an oracle's number must reach."),
    click.option(
        "--timeout", type=float, metavar="SECONDS", help="For each check.  [default: 60; 900 in a checkout]"
    ),
    click.option("--setup", metavar="CMD", help="Run in each checkout before its check."),
    click.option("--tests", multiple=True, metavar="PATH", help="Lay these tests over every checkout."),
    click.option("--protect", multiple=True, metavar="GLOB", help="Undo a patch's changes to these paths."),
    click.option(
        "--on-tie",
        type=click.Choice(get_args(OnTie), case_sensitive=False),
        help="When different answers pass.  [default: defer]",
    ),
    click.option(
        "--config",
        type=click.Path(path_type=Path),
        metavar="FILE",
        help="Oracles, policy, markers and judges, in TOML.",
    ),
    click.option("--marker", "markers", multiple=True, metavar="TEXT", help="Mask this wherever it stands."),
    click.option(
        "--require-rationale/--optional-rationale",
        "require_rationale",
        default=None,
        help="Whether a decision needs a reason.  [default: it does]",
    ),
)
_JOBS = click.option(
    "--jobs", type=click.IntRange(1, 1024), metavar="N", help="Checks at a time.  [default: one a core]"
)


def _declared(
    commands: tuple[str, ...],
    functions: tuple[str, ...],
    schemas: tuple[str, ...],
    trust: tuple[str, ...],
    advisory: tuple[str, ...],
    on_tie: OnTie | None,
    config: Path | None,
    markers: tuple[str, ...],
    require_rationale: bool | None,
    jobs: int | None = None,
    **tuning: Any,
) -> SettingsUpdate:
    """A flag outranks the file."""
    tuning = {name: value for name, value in tuning.items() if value not in (None, ())}
    oracles = (
        *from_flag("schema", schemas),
        *from_flag("reported", trust),
        *from_flag("python", functions),
        *from_flag("command", commands),
    )
    filed = SettingsUpdate()
    if oracles or config or tuning:
        from kbest_tui.check.config import read_config, require_distinct, validate_oracle

        filed = read_config(config) if config else filed
        oracles = (*filed.oracles, *(validate_oracle(oracle, Path()) for oracle in oracles))
        require_distinct(oracles)
        validate_oracle(Oracle("given here", "command", "true", **tuning), Path())
        if "tests" in tuning and (config or not (commands or functions)):
            # These oracles' own paths may start from another folder than this one.
            tuning["tests"] = tuple(str(Path(path).absolute()) for path in tuning["tests"])
    return replace(
        filed,
        markers=(*filed.markers, *markers),
        require_rationale=filed.require_rationale if require_rationale is None else require_rationale,
        on_tie=on_tie or filed.on_tie,
        oracles=oracles,
        advisory=advisory,
        tuning=tuple(tuning.items()),
        jobs=jobs,
    )


declare_options = gathered("declared", _declared, *_FLAGS)
check_options = gathered("declared", _declared, *_FLAGS, _JOBS)
"""For a command whose --jobs has no other meaning."""
