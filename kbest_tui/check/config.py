"""Reads the oracles, policy, markers and judges of a --config file, and refuses oracles that cannot work."""

import math
import os
import re
import tomllib
from collections import Counter
from difflib import get_close_matches
from pathlib import Path
from typing import Any, get_args

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from kbest_tui.intake.files import File
from kbest_tui.intake.plain import read_text
from kbest_tui.model.checks import SOURCE
from kbest_tui.model.encoding import encodable
from kbest_tui.model.errors import KbestError
from kbest_tui.model.settings import Judge, OnTie, Oracle
from kbest_tui.session.declare import SettingsUpdate

_TARGET_KEYS = {"command": "command", "function": "python", "schema": "schema", "trust": "reported"}
_TUNING = ("timeout", "min_score", "setup", "protect", "tests")
_ORACLE_KEYS = ("name", "kind", "target", "advisory", *_TARGET_KEYS, *_TUNING)


class _Policy(Struct, forbid_unknown_fields=True):
    on_tie: OnTie | None = None
    require_rationale: bool | None = None
    criteria: str = ""


class _Config(Struct, forbid_unknown_fields=True):
    markers: tuple[str, ...] = ()
    policy: _Policy = msgspec.field(default_factory=_Policy)
    oracle: tuple[dict[str, Any], ...] = ()
    judge: tuple[Judge, ...] = ()


def read_config(file: Path) -> SettingsUpdate:
    """Its relative paths start from the folder that it is in."""
    try:
        tables = tomllib.loads(read_text(File(str(file))))
        if isinstance(policy := tables.get("policy"), dict) and "on_tie" in policy:
            policy["on_tie"] = str(policy["on_tie"]).lower()
            if policy["on_tie"] not in get_args(OnTie):
                raise ValueError(f"policy.on_tie is one of {', '.join(get_args(OnTie))}")
        config = msgspec.convert(tables, _Config)
        oracles = [_oracle(number, table) for number, table in enumerate(config.oracle, 1)]
        if config == _Config():
            raise ValueError("it declares nothing")
        if len({judge.name for judge in config.judge}) < len(config.judge):
            raise ValueError("two judges have the same name")
    except ValueError as error:
        raise KbestError(f"{file}: {_with_hint(str(error))}") from error
    return SettingsUpdate(
        markers=config.markers,
        criteria=config.policy.criteria,
        require_rationale=config.policy.require_rationale,
        on_tie=config.policy.on_tie,
        oracles=tuple(validate_oracle(oracle, file.parent) for oracle in oracles),
        judges=config.judge,
    )


def _with_hint(message: str) -> str:
    keys = {*_ORACLE_KEYS, *_Config.__struct_fields__, *_Policy.__struct_fields__, *Judge.__struct_fields__}
    unknown = re.search(r"unknown field `(.*?)`", message)
    near = get_close_matches(unknown[1].lower(), keys - {unknown[1]}, 1) if unknown else []
    hint = f"Did you mean `{near[0]}`?" if near else "`kbest help oracles` has an example."
    return f"{message.replace('Object contains ', '').replace('`$.', '`')}. {hint}"


def _oracle(number: int, table: dict[str, Any]) -> Oracle:
    if unknown := [key for key in table if key not in _ORACLE_KEYS]:
        raise ValueError(f"unknown field `{unknown[0]}` in oracle {number}")
    fields = {key: value for key, value in table.items() if key not in _TARGET_KEYS}
    for key in table.keys() & _TARGET_KEYS:
        if "target" in fields or fields.setdefault("kind", _TARGET_KEYS[key]) != _TARGET_KEYS[key]:
            raise ValueError(f"oracle {number} is of two kinds at once")
        fields["target"] = table[key]
    if fields.get("name") == SOURCE.name:
        fields.setdefault("kind", SOURCE.kind)
    if fields.get("kind") == "reported":
        fields.setdefault("target", fields.get("name"))
    if fields.get("kind") != SOURCE.kind and not fields.keys() >= {"kind", "target"}:
        raise ValueError(f"oracle {number} needs one of {', '.join(_TARGET_KEYS)}")
    fields.setdefault("name", fields["target" if fields["kind"] == "reported" else "kind"])
    try:
        return msgspec.convert(
            {k: [v] if k in ("protect", "tests") and isinstance(v, str) else v for k, v in fields.items()},
            Oracle,
        )
    except msgspec.ValidationError as error:
        raise ValueError(f"oracle {number}: {error}") from error


def validate_oracle(oracle: Oracle, home: Path) -> Oracle:
    """Tied to the folder that its paths start from, once it is known to make sense."""
    if fault := _fault(oracle):
        raise KbestError(f"the oracle {oracle.name!r} {fault}.")
    if not (oracle.runs_code or oracle.kind == "schema"):
        return oracle
    from kbest_tui.oracles.files import own_files

    for name in own_files(oracle):
        if not os.path.exists(home / name):  # noqa: PTH110
            raise KbestError(f"{home / name}: no such file or folder, for the oracle {oracle.name}.")
    if oracle.kind == "schema":
        from kbest_tui.oracles.schema import Schema

        Schema(home / oracle.target)
    return replace(oracle, folder=str(home.resolve()))


def _fault(oracle: Oracle) -> str:
    if oracle.kind == "recorded" or (oracle.name == SOURCE.name) != (oracle.kind == SOURCE.kind):
        return "cannot have this kind. `source` names the source check alone, and `recorded` is the library's"
    if not oracle.name.strip() or (oracle.kind != SOURCE.kind and not oracle.target.strip()):
        return "is empty"
    if any("\0" in text or encodable(text) != text for text in (oracle.target, oracle.setup)):
        return "holds bytes that are not text"
    if oracle.kind == "python" and not re.fullmatch(r"(?s).+:[^\W\d]\w*", oracle.target):
        return "must be written FILE.py:NAME"
    if not oracle.runs_code and (
        set_here := [key for key in _TUNING if getattr(oracle, key) not in (None, "", ())]
    ):
        return f"runs no code, so it takes no {set_here[0]}"
    if oracle.timeout is not None and not 0 < oracle.timeout < math.inf:
        return "needs a timeout of more than 0 seconds"
    if oracle.min_score is not None and not math.isfinite(oracle.min_score):
        return "needs a finite minimum score"
    return ""


def require_distinct(oracles: tuple[Oracle, ...]) -> None:
    for name, count in Counter(oracle.name for oracle in oracles).items():
        if count > 1:
            raise KbestError(f"{count} oracles are named {name}. Give each a `name` in a --config file.")
