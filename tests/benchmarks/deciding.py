"""From Enter to the decision saved and the next set drawn, and the memory held meanwhile."""

import sys
import time
import tomllib
from functools import partial
from pathlib import Path
from statistics import median
from typing import NamedTuple

from tests.benchmarks import table, timing, work
from tests.benchmarks.bench import FIRST_SET
from tests.benchmarks.peer import RATIONALE

_PLAIN = "plain `Static(Syntax)` panes"
_PLAIN_DECISIONS = 2
"""In each round. They take seconds each."""


class Sitting(NamedTuple):
    times: list[float]
    mebibytes: float


def measure(bench):
    sessions = {
        f"{count:,} sets": bench.session(work.prose, count) for count in (bench.sets, bench.most_sets)
    }
    usual, most = sessions
    code = {f"four code candidates of {lines:,} lines": bench.code(lines) for lines in bench.code_lines}
    sessions |= {name: bench.session(*made) for name, made in code.items()}

    trials = {name: partial(_at_peer, bench, peer) for name, peer in bench.peers.items()}
    for name, session in sessions.items():
        trials[name] = partial(_at_kbest, bench, session, bench.pause)
    for name in (usual, *code):
        trials[f"{name}, no pause"] = partial(_at_kbest, bench, sessions[name], 0)
    for name, made in code.items():
        trials[name, _PLAIN] = partial(_at_plain_panes, bench, bench.file(*made))
    sittings = timing.interleaved(trials, bench.rounds)
    times = {name: [took for one in some for took in one.times] for name, some in sittings.items()}
    middle = {name: median(some) for name, some in times.items()}
    memory = {name: max(one.mebibytes for one in some) for name, some in sittings.items()}

    enter, potato = "Enter to next set", middle.get("Potato")
    for name in (usual, f"{usual}, no pause", most):
        table.against(f"{enter}, {name}, median", middle[name], "Potato", potato, most=0.5)
        table.against(f"{enter}, {name}, p95", timing.p95(times[name]), "Potato's median", potato, most=1)
    if studio := middle.get("Label Studio"):
        table.against(f"{enter}, {usual}, median", middle[usual], "Label Studio", studio, most=0.5)
    for name, target in zip(code, ({"under": 0.025}, {"most": 1 / 200}), strict=True):
        for pace in (name, f"{name}, no pause"):
            table.against(f"{enter}, {pace}, median", middle[pace], _PLAIN, middle[name, _PLAIN], **target)
        table.against(f"{enter}, {name}, p95", timing.p95(times[name]), "", None)
    for name, peer in (*((usual, peer) for peer in bench.peers or [""]), (most, "")):
        measured = f"Memory while reviewing, {name}"
        table.against(measured, memory[name], peer, memory.get(peer), under=100, unit="MiB")


def _on_screen(command, decisions, pause):
    times = []
    with timing.Screen(*command, first=FIRST_SET) as screen:
        for number in range(2, decisions + 2):
            screen.pause(pause)
            screen.press(f"1{RATIONALE}", RATIONALE)
            screen.pause(pause)
            times.append(screen.press("\r", f"set {number} of"))
        return Sitting(times, timing.resident(screen.process))


def _at_kbest(bench, session, pause):
    who = bench.fresh().name
    sitting = _on_screen(bench.review(session, who), bench.decisions, pause)
    [log] = session.glob(f"log/{who}-*.toml")
    saved = [event.get("rationale") for event in tomllib.loads(log.read_text())["event"]]
    assert saved == [RATIONALE] * bench.decisions, "kbest lost decisions"
    return sitting


def _at_plain_panes(bench, file):
    command = sys.executable, Path(__file__).with_name("plain_panes.py"), file
    return _on_screen(command, _PLAIN_DECISIONS, bench.pause)


def _at_peer(bench, peer):
    times, before = [], peer.saved()
    with peer.serve() as server:
        peer.first_set(server)
        for _ in range(bench.decisions):
            time.sleep(bench.pause)
            times.append(timing.timed(lambda: peer.decide(server)))
        sitting = Sitting(times, timing.resident(server.process))
    assert peer.saved() == before + bench.decisions, f"{peer.name} lost decisions"
    return sitting
