"""How long each tool call of the real Claude Code waits for Passdown, with a config file and the past indexed.

The time of a call is that from one request to the scripted model to the next, so the harness's start is not in it.
"""

import statistics
import time

from bench.kit import BARE, Row, at_most, medians, needs, own_home, process
from testbed.agents import Claude
from testbed.model import Turn
from testbed.project import Repo

_ROUNDS, _EACH = 5, 8
_THINKING = 0.25  # seconds; a real model takes longer, and what runs in the background has ended by then


def _project(folder, *, with_passdown):
    repo = Repo(folder / "project")
    repo.settings('budget = 1500\ntrail_ignore = ["secrets/", "*.pem"]\n')
    for n in range(_EACH * _ROUNDS):
        repo.write(f"src/m{n}.py", f"LIMIT = {n}\n")
    repo.git("add", "-A")
    repo.git("commit", "-qm", "Add the modules")
    if with_passdown:
        repo.run("init", "--harness", "claude")
        repo.run("note", "decision", "Sign with RS256", "--file", "auth.py")
        repo.run("task", "create", "limits", "Raise the limits")
    return repo


def _waits(repo, round):
    """Of each sort of call."""
    claude, times = Claude(repo), []

    def think():
        times.append(time.perf_counter())
        time.sleep(_THINKING)

    calls = [
        (sort, turn)
        for n in range(round * _EACH, (round + 1) * _EACH)
        for sort, turn in (
            ("a read", claude.read(f"src/m{n}.py")),
            ("an edit", claude.write(f"src/m{n}.py")),
            ("a command", claude.shell(f"git show -s HEAD # {n}")),
        )
    ]
    claude.talk(*(turn._replace(then=think) for _, turn in calls), Turn("Done.", then=think))
    return [(sort, end - start - _THINKING) for (sort, _), start, end in zip(calls, times, times[1:], strict=False)]


def run(workshop):
    needs(Claude.program())
    repos, waits, bare = {}, {True: [], False: []}, []
    for round in range(_ROUNDS):
        for on in (True, False):
            with own_home(workshop.folder / f"waiting-{on}") as home:
                repos[on] = repos.get(on) or _project(home, with_passdown=on)
                waits[on] += _waits(repos[on], round)
        bare.append(medians({"bare": lambda _: process(BARE)}, 15)["bare"])
    assert not (repos[True].store / "faults.log").exists()
    unit, added = statistics.median(bare), []
    for sort in dict(waits[True]):
        on, off = (statistics.median(wait for each, wait in waits[side] if each == sort) for side in (True, False))
        added.append((on - off) / unit)
        yield Row(f"{sort} waits", f"{added[-1]:.2f}× ({on * 1000:.0f} ms against {off * 1000:.0f} ms)")
    yield at_most(
        "a tool call waits, in bare Python starts", statistics.mean(added), 4, detail=f"{unit * 1000:.0f} ms each"
    )
