"""How long each tool call of the real Claude Code and OpenCode waits for Passdown, in a real team's repository, with
its past indexed, 200 triggers, a config file and a task.

The time of a call is that from one request to the scripted model to the next, so the harness's start is not in it.
"""

import json
import random
import re
import shutil
import statistics
import time
from pathlib import Path

from bench import team
from bench.kit import BARE, Row, at_most, medians, needs, own_home, process
from passdown import Trigger
from testbed.agents import Claude, OpenCode
from testbed.model import Turn
from testbed.project import Repo

_ROUNDS, _EACH = 4, 8
_THINKING = 0.25  # seconds; a real model takes longer, and what runs in the background has ended by then
_TRIGGERS = (
    *[lambda word: Trigger(if_command=rf"\b(go|mise) run {word}-old\b", unless="--dry-run")] * 4,
    *[lambda word: Trigger(if_added=rf"\b{word}Legacy\(")] * 3,
    lambda word: Trigger(if_tool=rf"^WebFetch .*{word}\.internal"),
    lambda word: Trigger(if_error=rf"undefined: {word}V1"),
    lambda word: Trigger(if_command=rf"git tag {word}", needs=rf"mise run {word}"),
)
_COMMANDS = ("git status --short", "grep -rn Checkpoint docs", "ls cmd", "sh -c true")  # the last might write


def with_triggers(repo):
    words = sorted(set(re.findall(r"\b[a-z]{6,}\b", (repo.path / "README.md").read_text() + repo.git("log", "-300"))))
    repo.settings('budget = 1500\ntrail_ignore = ["secrets/", "*.pem"]\n')
    with repo.open() as memory:
        for n, word in enumerate(random.Random(3).sample(words, 200)):
            memory.notes.add("constraint", f"Mind {word}", files=["*.go"], trigger=_TRIGGERS[n % 10](word))
    repo.run("task", "create", "limits", "Raise the limits")


def _projects(workshop):
    """With Passdown and without, each with its home."""
    folder, homes = workshop.folder / "waiting", {on: workshop.folder / f"waiting-{on}" for on in (True, False)}
    conversations = team.laid_out(folder)
    for own in (".claude", ".opencode", ".gemini"):  # the team's own hooks need their program
        shutil.rmtree(folder / "project" / own, ignore_errors=True)
    (repo := Repo(folder / "project", create=False)).git("commit", "-qam", "Without the team's hooks")
    plain = Repo(shutil.copytree(repo.path, folder / "plain", symlinks=True), create=False)
    plain.git("status")
    with own_home(homes[True]) as home:
        team.keep_for_ever(home)
        team.move_in(conversations)
        repo.run("init", "--harness", "claude", "--harness", "opencode")
        repo.start("past").communicate()
        with_triggers(repo)
    return {True: (repo, homes[True]), False: (plain, homes[False])}


def _waits(agent, files):
    """Of each sort of call."""
    times, calls = [], []

    def think():
        times.append(time.perf_counter())
        time.sleep(_THINKING)

    for n, name in enumerate(files):
        line = re.search(r"(?m)^func \w+\(.*\{$", (agent.repo.path / name).read_text())[0]
        calls += [
            ("a read", agent.read(name)),
            ("an edit", agent.replace(name, line, f"{line} // reviewed")),
            ("a command", agent.shell(f"{_COMMANDS[n % 4]} # {n}")),
        ]
    agent.let_hooks_end = lambda: None  # it would search all processes, inside the time that is measured
    agent.talk(*(turn._replace(then=think) for _, turn in calls), Turn("Done.", then=think))
    assert len(agent.repo.git("diff", "--name-only").split()) == len(files)
    agent.repo.git("checkout", ".")
    return [(sort, end - start - _THINKING) for (sort, _), start, end in zip(calls, times, times[1:], strict=False)]


def _harness(kind, projects):
    repo, waits, bare = projects[True][0], {True: [], False: []}, []
    files = [name for name in repo.git("grep", "-lE", r"^func \w+\(.*\{$", "*.go").split() if "_test" not in name]
    files = [name for name in files if (repo.path / name).stat().st_size < 40_000]
    files = random.Random(5).sample(files, _ROUNDS * _EACH)
    for round in range(_ROUNDS):
        for on, (project, home) in projects.items():
            with own_home(home):
                waits[on] += _waits(kind(project), files[round * _EACH : (round + 1) * _EACH])
            while repo.indexers():
                time.sleep(0.1)
        bare.append(medians({"bare": lambda _: process(BARE)}, 15)["bare"])
    assert not (log := repo.store / "faults.log").exists(), log.read_text()
    unit, added = statistics.median(bare), []
    for sort in dict(waits[True]):
        on, off = (statistics.median(wait for each, wait in waits[side] if each == sort) for side in (True, False))
        added.append((on - off) / unit)
        yield Row(f"{kind.key}: {sort} waits", f"{added[-1]:.2f}× ({on * 1000:.0f} ms against {off * 1000:.0f} ms)")
    name = f"{kind.key}: a tool call waits, in bare Python starts"
    yield at_most(name, statistics.mean(added), 1.5, detail=f"{unit * 1000:.0f} ms each")


def _memory(repo):
    files, sizes = repo.git("ls-files", "*.go").split(), {}
    with repo.start("hook", "claude", "--lines") as child:
        for n in range(1, 10_001):
            path = str(repo.path / files[n // 4 % len(files)])
            event, name, given = (
                ("PreToolUse", "Read", {"file_path": path}),
                ("PostToolUse", "Edit", {"file_path": path, "old_string": "a", "new_string": f"b{n}"}),
                ("PreToolUse", "Bash", {"command": f"ls {n}"}),
                ("PostToolUse", "Bash", {"command": f"ls {n - 1}"}),
            )[n % 4]
            call = {"hook_event_name": event, "tool_name": name, "tool_input": given, "tool_use_id": str(n // 2)}
            print(json.dumps({"session_id": f"s{n // 500}", **call}), file=child.stdin, flush=True)
            assert child.stdout.readline()
            if n in (1000, 10_000):
                sizes[n] = int(re.search(r"VmRSS:\s*(\d+)", Path(f"/proc/{child.pid}/status").read_text())[1]) / 1024
    name = "the warm process's memory after 10,000 calls, against 1,000"
    return at_most(name, sizes[10_000] / sizes[1000], 1.2, detail=f"{sizes[10_000]:.0f} MB")


def run(workshop):
    needs(Claude.program()), needs(OpenCode.program()), needs(Path("/proc"))
    projects = _projects(workshop)
    for kind in (Claude, OpenCode):
        yield from _harness(kind, projects)
    with own_home(projects[True][1]):
        yield _memory(projects[True][0])
