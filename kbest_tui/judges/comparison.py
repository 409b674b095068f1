"""One judge's look at one blind set: the calls that it takes, and the judgement that comes of them."""

import threading
from collections.abc import Iterable

from kbest_tui.judges.methods import Method
from kbest_tui.judges.prompts import read_reply
from kbest_tui.model.blind import BlindSet
from kbest_tui.model.encoding import digest
from kbest_tui.model.events import AnyEvent, Judgement, Reply
from kbest_tui.model.settings import Judge
from kbest_tui.process.cleanup import temporary_folder
from kbest_tui.process.command import run
from kbest_tui.process.script_path import with_files_in_full

TIMEOUT = 300.0
_KEPT = 2_000
"""Characters from the end of a reply that go into the log."""


class JudgeComparison:
    """The calls that one judge makes on one blind set.

    `earlier` holds the set's events. A prompt that one of them replies to is not sent again.
    """

    def __init__(
        self, judge: Judge, method: Method, view: BlindSet, earlier: Iterable[AnyEvent], *, own_vendor: bool
    ) -> None:
        self.judge = judge
        self.view = view
        self._method = method
        self._own_vendor = own_vendor
        self._who = judge.name + method.suffix
        prompts = method.prompts(view)
        self._asked = [digest(judge.command, sent.prompt) for sent in prompts]
        self._prompts = dict(zip(self._asked, prompts, strict=True))
        self._replies = {e.asked: e for e in earlier if isinstance(e, Reply) and e.who == self._who}

    @property
    def unanswered(self) -> list[str]:
        """The digests of the prompts that have no reply yet."""
        return [asked for asked in self._prompts if asked not in self._replies]

    def ask(self, asked: str, cancel: threading.Event) -> Reply | str:
        """Send one prompt to the judge, and return its reply or the reason that there is none."""
        line = with_files_in_full(self.judge.command)
        sent = self._prompts[asked]
        prompt, timeout = sent.prompt.encode(errors="backslashreplace"), self.judge.timeout or TIMEOUT
        with temporary_folder("kbest-judge-") as empty:
            finished = run(line, cwd=empty, stdin=prompt, timeout=timeout, merge_stderr=False, cancel=cancel)
        if finished.timed_out:
            return f"no reply in {timeout:g} s"
        if finished.code or finished.cancelled:
            complaint = finished.stderr.decode(errors="replace").strip().rpartition("\n")[2][:300]
            return f"{finished.ending(timeout)}: {complaint}".removesuffix(": ")
        vote, text = read_reply(finished.stdout.decode(errors="replace"), sent.prompt, sent.votes)
        text = text if len(text) <= _KEPT else f"…{text[-_KEPT:]}"
        return Reply(who=self._who, by="judge", set=self.view.id, asked=asked, vote=vote, text=text)

    def add_reply(self, reply: Reply) -> None:
        self._replies[reply.asked] = reply

    def judgement(self) -> Judgement:
        """Sum up the replies. Every prompt must have one."""
        conclusion = self._method.conclusion(self.view, [self._replies[asked] for asked in self._asked])
        return Judgement(
            who=self._who,
            by="judge",
            set=self.view.id,
            compared=self.view.compared,
            order=tuple(pane.keys[0] for pane in self.view.panes),
            own_vendor=self._own_vendor,
            basis=digest(self._asked),
            **conclusion._asdict(),
        )
