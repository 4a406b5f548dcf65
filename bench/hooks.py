"""Whole processes against `python -c pass`: hooks, `passdown note`, and the trail's size."""

import json
from concurrent.futures import ThreadPoolExecutor

from bench.kit import BARE, Row, at_most, medians, megabytes, process
from passdown.activity.activity import Activity
from testbed.places import PASSDOWN
from testbed.project import Repo

HOOK = [PASSDOWN, "hook", "claude"]


def payload(event, session="bench", **fields):
    return json.dumps({"hook_event_name": event, "session_id": session, **fields})


def hook(repo, make, speaks=None):
    def action(n):
        said = process(HOOK, cwd=repo.path, input=make(n))
        assert speaks in (None, bool(said)), said

    return action


def run(workshop):
    small, large, unused = workshop.store(1000), workshop.store(100_000), Repo(workshop.folder / "unused")
    for repo in (small, large, unused):  # most users have one, and reading it is not free
        repo.settings('budget = 1500\ntrail_ignore = ["secrets/", "*.pem"]\n')
    yield at_most("import of 100,000 notes", workshop.import_seconds[100_000], 20, " s")

    def start(n):
        return payload("SessionStart", f"s{n}", source="startup")

    def tool(event, name, **arguments):
        return lambda n: payload(
            event, tool_name=name, tool_input={key: value.format(n) for key, value in arguments.items()}
        )

    def note(repo):
        return lambda n: process(
            [PASSDOWN, "note", "decision", f"Resolve harness identity lazily, variant {n}", "--why", "speed"],
            cwd=repo.path,
        )

    cases = {
        "start hook with its brief": (hook(large, start, True), 5),
        "`passdown note`": (note(large), 6),
        "prompt hook": (hook(large, lambda n: payload("UserPromptSubmit", prompt=workshop.queries[n][:300])), 6),
        "hook that records an edit": (hook(large, tool("PostToolUse", "Edit", file_path="same.py")), 4),
        "the same, adding a new file to the task": (hook(large, tool("PostToolUse", "Edit", file_path="new/{}.py")), 4),
        "hook with nothing to say, before a command": (
            hook(large, tool("PreToolUse", "Bash", command="git show HEAD~{}"), False),
            3.2,
        ),
        "hook with nothing to say, before a read": (
            hook(large, tool("PreToolUse", "Read", file_path="other/{}.py"), False),
            3.2,
        ),
        "hook with nothing to say, after a command": (
            hook(large, tool("PostToolUse", "Bash", command="ls -l {}"), False),
            3.2,
        ),
        "hook in a project without Passdown": (hook(unused, start, False), 3.2),
    }
    smaller = {"start hook with its brief": hook(small, start, True), "`passdown note`": note(small)}
    actions = {
        "bare": lambda _: process(BARE),
        **{name: case[0] for name, case in cases.items()},
        **{f"small {name}": a for name, a in smaller.items()},
    }
    times = medians(actions, 41)
    assert not (large.store / "faults.log").exists()
    yield Row("`python -c pass`", f"{times['bare'] * 1000:.0f} ms")
    for name, (_, limit) in cases.items():
        yield at_most(name, times[name] / times["bare"], limit)
    for name in smaller:
        yield at_most(f"{name}, 100,000 notes against 1,000", times[name] / times[f"small {name}"], 1.3)
    yield at_most("start hook, peak memory", megabytes(HOOK, cwd=large.path, input=start(0)), 60, " MB")
    yield at_most(
        "`passdown note`, peak memory", megabytes([PASSDOWN, "note", "decision", "One more"], cwd=large.path), 60, " MB"
    )
    yield _globs(workshop)
    yield from _crowd(large)
    yield _trail(Repo(workshop.folder / "trail"))


def _globs(workshop):
    none, many = Repo(workshop.folder / "no-globs"), Repo(workshop.folder / "globs")
    shapes = ("pkg{}/**/*.py", "**/module{}/*.ts", "src/**/*_{}.py", "services/*/v{}/**")
    rules = ({"kind": "constraint", "text": f"Rule {n}", "files": [shapes[n % 4].format(n)]} for n in range(10_000))
    many.run("import", many.write("../globs.jsonl", "\n".join(map(json.dumps, rules))))
    for repo in (none, many):
        repo.settings("refuse_excluded = true")
        repo.run("note", "exclusion", "Frozen", "--file", "src/billing/")

    def edit(n):
        return payload("PreToolUse", f"s{n}", tool_name="Edit", tool_input={"file_path": "src/billing/invoice.py"})

    times = medians({"none": hook(none, edit, True), "many": hook(many, edit, True)}, 41)
    return at_most("file hook, 10,000 globs against none", times["many"] / times["none"], 1.5)


def _crowd(repo):
    def briefs(n):
        """At its start, and then at its prompt and its first call."""
        later = [payload("UserPromptSubmit", f"crowd{n}", prompt="Go on")]
        later += [payload("PreToolUse", f"crowd{n}", tool_name="Bash", tool_input={"command": "ls"})]
        said = (process(HOOK, cwd=repo.path, input=each) for each in (payload("SessionStart", f"crowd{n}"), *later))
        return ["Your team's memory" in each for each in said]

    with ThreadPoolExecutor(50) as pool:
        agents = list(pool.map(briefs, range(50)))
    briefed = sum(map(any, agents))
    how = f"{sum(each[0] for each in agents)} at the start, {sum(any(each[:2]) for each in agents)} by the prompt"
    yield Row(
        "of 50 agents that start at once, those briefed by their first call", f"{briefed} ({how})", "50", briefed == 50
    )


def _trail(repo):
    repo.run("note", "fact", "Something")
    sizes = {}
    for n in range(1, 2001):
        with repo.open() as memory:
            edits = [Activity("after", str(n), tool="edit", paths=[f"src/m{(n + k) % 200}.py"]) for k in range(3)]
            for activity in (
                Activity("start", str(n)),
                *edits,
                Activity("stop", str(n), text="Done, and here is how. " * 40),
                Activity("end", str(n)),
            ):
                memory.observe("claude", activity)
        sizes[n] = (repo.store / "trail.db").stat().st_size
    return at_most(
        "trail after 2,000 conversations against 1,000",
        sizes[2000] / sizes[1000],
        1.1,
        detail=f"{sizes[1000] / 1e6:.1f} MB",
    )
