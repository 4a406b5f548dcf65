"""What the next agent is told of real conversations: every other one is cut in the middle of a task.

Each is replayed through the hooks in a repository of its own. With BENCH_HANDOVER set to a folder, each brief is
written there, with what came before and after it. A model then says from the brief alone what the goal and the next
step are, another judges that, and handover.json keeps the verdicts.
"""

import json
import os
import time
from pathlib import Path

from bench.kit import Row, at_least, needs, own_home
from bench.teachings import SETS
from passdown.activity.activity import Activity
from passdown.base.clock import epoch, stamp
from passdown.harnesses.transcript import Source
from passdown.text.tokens import estimate_tokens
from passdown.transcripts import discovery
from testbed.places import DATA, unpack
from testbed.project import Repo

VERDICTS = Path(__file__).with_name("handover.json")
_CALLS, _EACH = 15, 20


def _steps(path):
    return discovery.read(Source(path.stem, "claude", str(path), "", "", "")).steps


def _cut(steps):
    """The line before the call that is two thirds of the way through."""
    calls = [step for step in steps if step.activity.kind == "after"]
    return calls[len(calls) * 2 // 3].line - 1


def _move_in(path, repo, last):
    """The transcript up to a line, as if it had been held in the repository an hour ago."""
    lines = [json.loads(line) for line in path.read_text().split("\n") if line.strip()][:last]
    cwd = next(line["cwd"] for line in lines if "cwd" in line)
    shift = time.time() - 3600 - max(epoch(line["timestamp"]) for line in lines if "timestamp" in line)
    for line in lines:
        line |= {"timestamp": stamp(epoch(line["timestamp"]) + shift)} if "timestamp" in line else {}
    (target := Path.home() / ".claude" / "projects" / "p" / path.name).parent.mkdir(parents=True)
    target.write_text("".join(json.dumps(line) + "\n" for line in lines).replace(cwd, str(repo.path)))
    return target


def replay(repo, path, last=None):
    """The brief that the next conversation starts with."""
    with repo.open() as memory:
        memory.storage.rebuild()
    steps, session = _steps(_move_in(path, repo, last)), path.stem
    with repo.open() as memory:
        memory.observe("claude", Activity("start", session))
        for step, following in zip(steps, [*steps[1:], None], strict=True):
            ends_turn = following.activity.kind == "prompt" if following else last is None
            if step.activity.kind == "after":
                memory.observe("claude", step.activity._replace(kind="before"))
            if step.never_ran:
                continue
            if step.activity.kind in ("after", "prompt") or (step.activity.kind == "stop" and ends_turn):
                memory.observe("claude", step.activity)
        if last is None:
            memory.observe("claude", Activity("end", session))
    repo.run("init", "--harness", "claude")
    return repo.told(session="next")


def _told(steps):
    for step in steps:
        activity = step.activity
        if activity.kind in ("prompt", "stop"):
            text = activity.text if len(activity.text) < 900 else f"{activity.text[:600]} […] {activity.text[-300:]}"
            yield f"{'USER' if activity.kind == 'prompt' else 'AGENT'}: {' '.join(text.split())}"
        elif activity.kind == "after":
            outcome = "(refused)" if step.never_ran else "(failed)" * bool(activity.failed)
            yield " ".join([" ", step.name, activity.command[:100], *activity.paths[:1], outcome])
            yield from (f"USER: {said}" for _, said in (step.answer.replies if step.answer else ()))


def _write(folder, name, brief, steps, last):
    before, after = ([step for step in steps if (step.line <= (last or 1 << 30)) == side] for side in (True, False))
    rest = (
        ["--- CUT HERE. What happened next:", *list(_told(after))[:25]] if last else ["--- THE CONVERSATION ENDED HERE"]
    )
    Path(folder, f"{name}.brief").write_text(brief)
    Path(folder, f"{name}.truth").write_text("\n".join([*_told(before), *rest]))


def run(workshop):
    verdicts = json.loads(VERDICTS.read_text()) if VERDICTS.exists() else {}
    for name in os.environ.get("BENCH_SETS", " ".join(SETS)).split():
        needs(DATA / f"{SETS[name]}.tar.xz")
        unpack(SETS[name], folder := workshop.folder / f"handover-{name}")
        paths = sorted(folder.glob("transcripts/.claude/projects/*/*.jsonl"), key=lambda path: path.name)
        long = [path for path in paths if sum(step.activity.kind == "after" for step in _steps(path)) >= _CALLS]
        briefs = []
        for number, path in enumerate(long[:_EACH]):
            steps = _steps(path)
            last = _cut(steps) if number % 2 else None
            with own_home(folder / f"home-{number}") as home:
                briefs.append(brief := replay(Repo(home / "project"), path, last))
            if out := os.environ.get("BENCH_HANDOVER"):
                _write(out, f"{name}-{path.stem[:8]}", brief, steps, last)
        yield at_least(f"{name}: briefs that give a goal", sum("- Goal" in each for each in briefs) / len(briefs), 1)
        yield Row(f"{name}: tokens of a brief, at most", str(max(map(estimate_tokens, briefs))))
        if judged := verdicts.get(name):
            right = sum(each["goal"] and each["next"] for each in judged.values())
            yield at_least(
                f"{name}: goal and next step right, as recorded",
                right / len(judged),
                0.8,
                detail=f"{right} of {len(judged)}",
            )
