"""Whether a recorded decision reaches an agent that does not ask, and whether unrelated prompts bring nothing."""

import random
import re
import time
import uuid
from pathlib import Path

from bench.conversations import prompts
from bench.kit import Row, at_most, needs, own_home
from bench.search import Baseline
from passdown.activity.activity import Activity
from passdown.base.clock import DAY
from passdown.text.words import STOP
from testbed.histories import conversation, repository, rows
from testbed.places import DATA

LIMIT, RUN, ENOUGH = 3000, 5, 0.85


def world(folder, home, tasks, *, planted=True):
    """The tasks' decisions, at random depths among real commits and decoy conversations. Also returns every text."""
    chance, path = random.Random(11), folder / "project"
    commits, talks = (
        rows(needs(DATA / "decisions/commits.jsonl.xz")),
        [(t, 1, 180) for t in rows(DATA / "decisions/decoys.jsonl.xz")],
    )
    for task in tasks:
        decided = planted and task["commit"]
        messages = [task["commit"], f"perf: simplify {Path(task['file']).stem}"] if decided else [f"add {task['file']}"]
        for message, depths in zip(messages, [(150, 400), (10, 140)], strict=False):
            at = len(commits) - chance.randint(*depths)
            files = {task["file"]: [task["function"]]}
            commits.insert(at, {"id": uuid.uuid4().hex, "at": commits[at]["at"], "message": message, "files": files})
        talks += [
            (turns, *ago) for turns, ago in zip(task["conversations"] * planted, [(90, 170), (10, 80)], strict=False)
        ]
    for turns, newest, oldest in talks:
        conversation(home, path, turns, time.time() - DAY * chance.uniform(newest, oldest))
    repo, _ = repository(path, commits)
    repo.run("init", "--harness", "claude")
    return repo, [*(commit["message"] for commit in commits), *(_text(turns) for turns, _, _ in talks)]


def _text(turns):
    return " ".join(turn["text"] for turn in turns)


def _words(text):
    return re.findall(r"[a-z0-9]+", text.lower())


def _runs(text):
    said = _words(text)
    return set(zip(*(said[n:] for n in range(RUN)), strict=False))


def delivered(task, shown):
    """Within the limit, most of the rule's words were quoted, in runs, from where it was decided and amended."""
    sources = [task["commit"]] if task["commit"] else list(map(_text, task["conversations"]))
    quoted = [{word for run in _runs(source) & _runs(shown) for word in run} for source in sources]
    rule = set(_words(task["policy"])).intersection(_words(" ".join(sources))) - STOP
    parts = [rule, rule.difference(_words(sources[0]))]
    covered = all(len(part & set().union(*quoted)) >= ENOUGH * len(part) for part in parts)
    return len(shown) <= LIMIT and bool(quoted[-1]) and covered


def told(repo, task):
    """At the start, at the prompt, as the file is read, and before the function is edited."""
    session, line = uuid.uuid4().hex, f"def {task['function']}(value):"
    return [
        repo.told(session=session),
        repo.told("UserPromptSubmit", session, prompt=task["prompt"]),
        repo.tool("Read", session, "PreToolUse", file_path=task["file"]),
        repo.tool(
            "Edit",
            session,
            "PreToolUse",
            file_path=task["file"],
            old_string=line,
            new_string=line.replace("value", "value, strict"),
        ),
    ]


def by_baseline(baseline, task):
    best = baseline.search(re.split(r"(?<=[.;!?]) ", task["prompt"])[0])[:2]
    return " ".join(best if len(" ".join(best)) <= 2200 else best[:1])[-2200:]


def unrelated(repo, asked):
    """The share of another team's prompts that bring anything: each as a conversation's first, the most thorough."""
    with repo.open() as memory:
        said = [memory.observe("claude", Activity("prompt", uuid.uuid4().hex, text=prompt)).context for prompt in asked]
        said = [text * ("project's past" in text) for text in said]  # a request to record a rule is no quotation
    return 100 * sum(map(bool, said)) / len(asked)


def run(workshop):
    tasks, ours, plain = rows(needs(DATA / "decisions/tasks.jsonl")), 0, 0
    for source in ("history", "conversation", "amended"):
        with own_home((folder := workshop.folder / f"decisions-{source}") / "home") as home:
            repo, texts = world(folder, home, these := [task for task in tasks if task["source"] == source])
            ours += sum(delivered(task, "\n".join(told(repo, task))) for task in these)
            plain += sum(delivered(task, by_baseline(Baseline(texts), task)) for task in these)
    yield Row(
        "decisions delivered within 3,000 characters", f"{ours} of {len(tasks)} (BM25: {plain})", "≥ 29", ours >= 29
    )
    with own_home((folder := workshop.folder / "decisions-absent") / "home") as home:
        these = [task for task in tasks if task["source"] == "conversation"]
        repo, texts = world(folder, home, these, planted=False)
        silent, plain = (
            sum(not told(repo, task)[1] for task in these),
            sum(not by_baseline(Baseline(texts), t) for t in these),
        )
        yield Row(
            "silent when the decision is absent", f"{silent} of {len(these)} (BM25: {plain})", "≥ 12", silent >= 12
        )
        asked = [prompt for each in prompts(folder) for prompt in each]
        yield at_most("unrelated real prompts that bring anything", unrelated(repo, asked), 5, "%", f"of {len(asked)}")
