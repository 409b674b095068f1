"""Gives a checkout its own build folders where the user's settings name one for all projects.

Cargo goes by modification times, so in a shared folder it would test one candidate with another's binary.
"""

import os
import re
from pathlib import Path

_SHARED = ("CARGO_TARGET_DIR", "CARGO_BUILD_TARGET_DIR", "CARGO_BUILD_BUILD_DIR", "UV_PROJECT_ENVIRONMENT")
_OUTSIDE = re.compile(r"""^\s*(?:build\.)?(target|build)-dir\s*=\s*["'](?:/|\.\.|\{)""", re.MULTILINE)
_ANYWHERE = re.compile(r"^\s*(?:build\.)?(target|build)-dir\s*=", re.MULTILINE)


def private_build_folders(cwd: Path, scratch: Path) -> dict[str, str | None]:
    """The variables that keep the builds of commands in `cwd` apart from all others."""
    variables: dict[str, str | None] = {name: str(scratch / name) for name in _SHARED if os.environ.get(name)}
    cargo_home = Path(os.environ.get("CARGO_HOME") or Path.home() / ".cargo")
    configs = [(cargo_home, _ANYWHERE), *((folder / ".cargo", _OUTSIDE) for folder in (cwd, *cwd.parents))]
    for folder, setting in configs:
        for file in filter(os.path.isfile, (folder / "config.toml", folder / "config")):
            for kind in setting.findall(file.read_text(errors="replace")):
                name = f"CARGO_BUILD_{kind.upper()}_DIR"
                variables[name] = str(scratch / name)
    return variables
