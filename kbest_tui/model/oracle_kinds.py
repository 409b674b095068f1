"""The table of oracle kinds. The manual's page on the architecture says how to add one."""

from typing import Literal

from msgspec import Struct

OracleKind = Literal["source", "schema", "command", "python", "reported", "recorded", "probe", "probe-python"]


class KindTraits(Struct, frozen=True, kw_only=True):
    """What the rest of kbest needs to know about one kind of oracle."""

    config_key: str = ""
    """The key that gives its target in a --config file, and in `OpenSession.check`."""
    default_name: str = ""
    """The name of an oracle that a flag declares. If empty, the oracle is named after its target."""
    target: Literal["nothing", "name", "file", "function", "command"] = "nothing"
    """What `Oracle.target` holds. A function is written FILE.py:NAME."""
    runs_code: bool = False
    """It runs in another process, takes a timeout, and runs only when the user asks."""
    is_probe: bool = False
    """It gives no verdicts. It runs a whole set, and its outputs become the reviewer's questions."""


KINDS: dict[OracleKind, KindTraits] = {
    "source": KindTraits(),
    "schema": KindTraits(config_key="schema", default_name="schema", target="file"),
    "reported": KindTraits(config_key="trust", target="name"),
    "python": KindTraits(config_key="function", default_name="check-fn", target="function", runs_code=True),
    "command": KindTraits(config_key="command", default_name="check", target="command", runs_code=True),
    "probe": KindTraits(
        config_key="probe", default_name="probe", target="command", runs_code=True, is_probe=True
    ),
    "probe-python": KindTraits(default_name="probe-python", runs_code=True, is_probe=True),
    # The library's decorator writes the verdicts of this kind, which nothing else can run.
    "recorded": KindTraits(),
}

DECLARED_BY_KEY: dict[str, OracleKind] = {
    traits.config_key: kind for kind, traits in KINDS.items() if traits.config_key
}
"""The kinds that users declare, by their key, in the order in which a session lists them."""
