"""`python -m tests.showcase` draws screenshots/ anew. With `--record` it first records sample_sessions/."""

import contextlib
import sys
import tempfile

from tests.showcase import recordings, scenes
from tests.support.screen import close_screens

for job in [recordings.record_all] * ("--record" in sys.argv) + [scenes.draw_all]:
    with tempfile.TemporaryDirectory() as scratch, contextlib.chdir(scratch):
        job()
        close_screens()
