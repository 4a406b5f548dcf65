"""The past at full size: curl's 36,466 commits and 1,200 conversations."""

import math
import os
import re
import subprocess
import time
from statistics import mean

import apsw

from bench import conversations
from bench.decisions import unrelated
from bench.hooks import hook, payload
from bench.kit import BARE, at_least, at_most, medians, megabytes, needs, own_home, process
from passdown.base.clock import DAY
from passdown.harnesses.transcript import Source
from passdown.text.words import STOP
from passdown.transcripts import discovery
from testbed.histories import conversation, repository, rows
from testbed.places import DATA, PASSDOWN


def commits():
    return rows(needs(DATA / "long-history/commits.jsonl.xz"))


def long_history(workshop):
    """The repository, indexed, and its commits' ids by their ids in the data."""
    if "history" not in workshop.made:
        workshop.made["history"] = repo, _ = repository(workshop.folder / "curl", commits())
        repo.run("init", "--harness", "claude")
        repo.run("past")
    return workshop.made["history"]


def _baseline(history):
    """FTS5 BM25 without stop words, doubled for a commit on the files, and halved at twelve years of age."""
    db = apsw.Connection(":memory:")
    db.execute("CREATE VIRTUAL TABLE log USING fts5(text, tokenize='porter unicode61')")
    with db:
        db.executemany("INSERT INTO log(rowid, text) VALUES(?, ?)", enumerate(c["message"] for c in history))

    def search(query):
        words = " OR ".join(f'"{word}"' for word in set(re.findall(r"\w+", query["query"].lower())) - STOP)
        found = db.execute("SELECT rowid, -rank FROM log(?) ORDER BY rank LIMIT 2000", (words,))

        def weighted(pair):
            commit = history[pair[0]]
            age = (history[-1]["at"] - commit["at"]) / (365 * DAY)
            return pair[1] * (1 + any(path in commit["files"] for path in query["files"])) / math.sqrt(1 + age / 4)

        return [history[n]["id"] for n, _ in sorted(found, key=weighted, reverse=True)[:5]]

    return search


def _recall(repo, ids):
    queries, plain = rows(DATA / "long-history/queries.jsonl"), _baseline(commits())
    with repo.open() as memory:
        found = [{hit.id for hit in memory.search(q["query"], 5, kind="commit", files=q["files"])} for q in queries]
    ours = mean(any(ids[id] in hits for id in q["relevant"]) for q, hits in zip(queries, found, strict=True))
    theirs = mean(not set(q["relevant"]).isdisjoint(plain(q)) for q in queries)
    return at_least("the named commit in the first five", ours, 0.5, detail=f"BM25 by file and age: {theirs:.3f}")


def _first_index(repo):
    def index(_):
        for file in repo.store.glob("past.db*"):
            file.unlink()
        process([PASSDOWN, "past"], cwd=repo.path)

    def log(_):
        subprocess.run(["git", "log", "--name-status"], cwd=repo.path, stdout=subprocess.DEVNULL, check=True)

    times = medians({"index": index, "log": log}, 3)
    yield at_most(
        "first index, against `git log --name-status`",
        times["index"] / times["log"],
        8,
        detail=f"{times['index']:.1f} s",
    )
    for file in repo.store.glob("past.db*"):
        file.unlink()
    peak = megabytes([PASSDOWN, "past"], cwd=repo.path)
    yield at_most(
        "its peak memory", peak, 200, " MB", f"{(repo.store / 'past.db').stat().st_size / 1e6:.0f} MB on disk"
    )


def _talk(workshop, home, repo, count):
    """The real conversations, as text alone, over and over."""
    for path, _ in conversations.transcripts(workshop.folder)[: count // 10]:
        steps = discovery.read(Source("", "claude", str(path), "", "", "")).steps
        roles = {"prompt": "user", "stop": "assistant"}
        turns = [{"role": roles[s.activity.kind], "text": s.activity.text} for s in steps if s.activity.kind in roles]
        for n in range(10):
            conversation(home, repo.path, turns, time.time() - (n + 1) * 30 * DAY)
    repo.run("past")


def _hooks(repo, asked):
    def tool(name, paths, **more):
        return lambda n: payload(
            "PreToolUse",
            f"{name}{n}{paths[0]}",
            tool_name=name,
            tool_input={"file_path": paths[n % len(paths)], **more},
        )

    busy = repo.git("ls-files", "lib/*.c").split()[::3]
    for path in busy:
        repo.write(path, "def Curl_setup(value):\n    return value\n")
    queries = rows(DATA / "long-history/queries.jsonl")
    cases = {
        "a first prompt of the team's own": (lambda n: payload("UserPromptSubmit", f"a{n}", prompt=asked[n]), 12),
        "a first prompt that is a commit's message": (
            lambda n: payload("UserPromptSubmit", f"b{n}", prompt=queries[n]["query"]),
            12,
        ),
        "reading a file with a history": (tool("Read", busy), 4),
        "editing a function in one": (tool("Edit", busy, old_string="    return value", new_string="    return 0"), 4),
        "reading a file with none": (tool("Read", ["new.c"]), 3.2),
        "start hook": (lambda n: payload("SessionStart", f"s{n}", source="startup"), 6),
    }
    start = {"start hook": hook(repo, cases["start hook"][0])}  # apart, since it leaves an update running
    for group in ({name: hook(repo, make) for name, (make, _) in cases.items() if name not in start}, start):
        times = medians({"bare": lambda _: process(BARE), **group}, 41)
        yield from (at_most(name, times[name] / times["bare"], cases[name][1]) for name in group)
    assert not (faults := repo.store / "faults.log").exists(), faults.read_text()


def _idle_update(name, options, small, large, homes):
    updates = {
        repo: lambda _, repo=repo, home=home: process(
            [PASSDOWN, "past", *options], cwd=repo.path, env=os.environ | {"HOME": str(home)}
        )
        for repo, home in zip((small, large), homes, strict=True)
    }
    times = medians(updates, 21)
    return at_most(
        f"{name} with nothing new, at ten times the history",
        times[large] / times[small],
        1.3,
        detail=f"{times[large] * 1000:.0f} ms",
    )


def run(workshop):
    homes = [workshop.folder / f"history-home-{size}" for size in ("small", "large")]
    with own_home(homes[1]):
        large, ids = long_history(workshop)
        yield _recall(large, ids)
        asked = conversations.prompts(workshop.folder)
        everything = [prompt for each in asked for prompt in each]
        yield at_most("unrelated real prompts that bring a commit", unrelated(large, everything), 5, "%")
        yield from _first_index(large)
        _talk(workshop, homes[1], large, 1200)
    with own_home(homes[0]):
        small, _ = repository(workshop.folder / "curl-tenth", commits()[:3647])
        small.run("init", "--harness", "claude")
        _talk(workshop, homes[0], small, 120)
    yield _idle_update("a hook's update", ["--background"], small, large, homes)
    yield _idle_update("an update by hand", [], small, large, homes)
    with own_home(homes[1]):
        large.settings("budget = 1500\n")
        yield from _hooks(large, [first for each in asked if len(first := each[0] if each else "") > 60])
        large.run("past")
