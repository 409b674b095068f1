"""Flattens the logs of evaluation harnesses into rows of one output each, for formats.toml to map.

A row keeps the keys of the harness's own record, so that --map can name them.
"""

from collections.abc import Callable, Iterator
from typing import Any

from kbest_tui.intake.files import File
from kbest_tui.intake.harnesses import inspect_ai, lm_eval, promptfoo

FLATTENERS: dict[str, Callable[[File], Iterator[tuple[str, dict[str, Any]]]]] = {
    "inspect": inspect_ai.rows,
    "lm-eval": lm_eval.rows,
    "promptfoo": promptfoo.rows,
    "promptfoo-table": promptfoo.table_rows,
}
"""By the name that a format gives as its `flatten`."""
