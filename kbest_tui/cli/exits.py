"""The exit codes, and how each kind of failure comes to one."""

import os
import sys
import traceback
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from enum import IntEnum

from kbest_tui.cli.output import say
from kbest_tui.model.errors import KbestError


class Exit(IntEnum):
    """The exit codes of `kbest`."""

    DONE = 0
    FAILED = 1
    USAGE = 2
    NO_WINNER = 3
    INTERRUPTED = 130


@contextmanager
def exiting() -> Iterator[None]:
    """Turns a failure in the block into a message and an exit code."""
    try:
        yield
        sys.stdout.flush()
    except BrokenPipeError:
        # Python flushes once more on its way out, and would complain.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        sys.exit(Exit.DONE)
    except KeyboardInterrupt:
        with suppress(OSError):  # After a hangup there is no terminal to tell.
            say("Interrupted. What was finished is kept.")
        sys.exit(Exit.INTERRUPTED)
    except KbestError as error:
        say(f"kbest: {error}")
        sys.exit(Exit.FAILED)
    except OSError as error:
        say(f"kbest: {error.strerror or error}{f': {error.filename}' if error.filename else ''}")
        sys.exit(Exit.FAILED)


def report_crash(error: BaseException) -> None:
    """Prints where a crash happened, and no values: a variable or the message could name an author."""
    if os.environ.get("KBEST_DEBUG"):
        say("".join(traceback.format_exception(error)))
        return
    say("".join(traceback.format_tb(error.__traceback__)) + type(error).__name__)
    say("kbest has crashed. Every confirmed decision is saved.")
    say("KBEST_DEBUG=1 adds the error's message, which may name an author.")
