"""The user's own keys, from `~/.config/kbest/keys.toml`."""

import importlib
import os
import pkgutil
import tomllib
from pathlib import Path

from textual.keys import Keys

from kbest_tui.model.errors import KbestError
from kbest_tui.ui import screens
from kbest_tui.ui.keys import is_binding, set_user_keys


def user_keymap() -> dict[str, str]:
    """Read the user's keymap, if there is one, and put it in force for hints. Returns it for Textual."""
    path = Path(os.environ.get("XDG_CONFIG_HOME") or Path.home() / ".config", "kbest", "keys.toml")
    if not path.exists():
        return set_user_keys({})
    for module in pkgutil.iter_modules(screens.__path__):  # It may name the bindings of any screen.
        importlib.import_module(f"{screens.__name__}.{module.name}")
    try:
        table = tomllib.loads(path.read_text(encoding="utf-8-sig"))
        return set_user_keys({name: _checked_keys(name, keys) for name, keys in table.items()})
    except ValueError as error:
        raise KbestError(f"{path}: {error}") from error


def _checked_keys(binding_id: str, keys: object) -> list[str]:
    if not is_binding(binding_id):
        raise ValueError(f"no binding is named {binding_id!r}. `kbest help keys` lists the names.")
    if not isinstance(keys, str) or not keys.split():
        raise ValueError(f'give the keys of {binding_id} as text, such as "f ctrl+f".')
    known = {key.value for key in Keys}
    names = [key if len(key) == 1 else key.lower() for key in keys.split()]
    for key in names:
        if len(key) > 1 and key not in known:
            raise ValueError(f"{key!r} is not a key. Write a character, or a name such as f2 or ctrl+f.")
    return names
