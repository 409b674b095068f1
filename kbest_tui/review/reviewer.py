"""The name that a reviewer's decisions are logged under."""

import getpass
import os

from kbest_tui.model.encoding import encodable
from kbest_tui.model.errors import Misuse


def reviewer_name(given: str | None = None) -> str:
    """The name given, or else `KBEST_REVIEWER`, or else the login name."""
    if given is None:
        try:
            given = os.environ.get("KBEST_REVIEWER", "").strip() or getpass.getuser()
        except (KeyError, OSError):
            given = ""
    if not isinstance(given, str) or not given.strip():
        raise Misuse("give your name, so that the log can say who decided.")
    return encodable(given.strip())
