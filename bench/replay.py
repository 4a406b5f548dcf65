"""Replays one team's real conversations in date order, each seeing only the earlier ones, and keeps what is said.

Their repository is not part of the data, so only conversations are quoted. A file is given the content that the
transcript shows it to have had at an edit. With BENCH_QUOTATIONS set to a file, the quotations are written there.
"""

import json
import os
import re
from collections import Counter
from pathlib import Path
from typing import NamedTuple

from bench.kit import Row, at_least, needs, own_home
from passdown.activity.activity import Activity
from passdown.harnesses import registry
from passdown.harnesses.transcript import Source
from passdown.transcripts import discovery
from testbed.places import DATA, unpack
from testbed.project import Repo

LABELS = Path(__file__).with_name("quotations.json")


class Said(NamedTuple):
    """`work` is the latest prompt that was more than a few words, and `moment` what set the quotation off."""

    session: str
    line: int
    occasion: str
    work: str
    moment: str
    text: str

    @property
    def key(self):
        quoted = re.findall(r"onversation (\w{8})", self.text)
        return f"{self.session[:8]}:{self.line} {'+'.join(quoted)}"


def transcripts(folder):
    """Both sets, the earliest first, each with the folder that it was held in."""
    found = []
    for name in ("transcripts", "second/transcripts"):
        needs(DATA / f"{name}.tar.xz")
        unpack(name, target := folder / name.replace("/", "-"))
        for path in target.glob("transcripts/.claude/projects/*/*.jsonl"):
            lines = [json.loads(line) for line in path.read_text().split("\n") if line.strip()]
            first = next(line for line in lines if "cwd" in line)
            found.append((first["timestamp"], path, first["cwd"]))
    return [(path, cwd) for _, path, cwd in sorted(found)]


def prompts(folder):
    read = (discovery.read(Source(path.stem, "claude", str(path), "", "", "")) for path, _ in transcripts(folder))
    return [[step.activity.text for step in each.steps if step.activity.kind == "prompt"] for each in read]


def _edits(path):
    """Each edit's arguments and the file's content before it, by call."""
    calls, before = {}, {}
    for line in map(json.loads, filter(str.strip, path.read_text().split("\n"))):
        content = line.get("message", {}).get("content")
        for block in content if isinstance(content, list) else ():
            if block.get("type") == "tool_use":
                calls[block["id"]] = block
            elif block.get("type") == "tool_result" and isinstance(result := line.get("toolUseResult"), dict):
                before[block["tool_use_id"]] = result.get("originalFile")
    return calls, before


def _replay(repo, path):
    session, work, claude = path.stem, "", registry.get("claude")
    calls, before = _edits(path)
    for step in discovery.read(Source(session, "claude", str(path), str(repo.path), "", "")).steps:
        activity, moments = step.activity, []
        if activity.kind == "prompt":
            work = activity.text if len(activity.text) > 60 or not work else work
            moments = [("prompt", activity.text, Activity("prompt", session, text=activity.text))]
        elif activity.tool in ("read", "edit", "shell"):
            call = calls[activity.call]
            if (content := before.get(activity.call)) and Path(activity.paths[0]).is_relative_to(repo.path):
                repo.write(Path(activity.paths[0]).relative_to(repo.path), content)
            payload = {"hook_event_name": "PreToolUse", "session_id": session, "tool_name": call["name"]}
            about = json.dumps(call["input"]).replace(f"{repo.path}/", "")[:900]
            moments = [(activity.tool, about, claude.parse(payload | {"tool_input": call["input"]}))]
            moments += [("error", f"{activity.command}\n{activity.text[:900]}", activity)] * (activity.tool == "shell")
        for occasion, moment, happening in moments:
            with repo.open() as memory:
                told = memory.observe("claude", happening).context
            if "onversation " in (told := told.partition("Another live")[0]):
                yield Said(session, step.line, occasion, work[:1500], moment[:3000], told)


def replay(folder):
    with own_home(folder / "replay-home") as home:
        repo, said = Repo(folder / "replayed"), []
        repo.settings("past_days = 100000")
        repo.run("init", "--harness", "claude")
        (waiting := folder / "waiting").mkdir()
        (kept := home / ".claude/projects/p").mkdir(parents=True)
        ended = []
        for path, cwd in transcripts(folder):
            (copy := waiting / path.name).write_text(text := path.read_text().replace(cwd, str(repo.path)))
            times = re.findall(r'"timestamp": ?"([^"]+)"', text)
            for earlier in [each for each in ended if each[0] < times[0]]:
                earlier[1].rename(kept / earlier[1].name)
                ended.remove(earlier)
            with repo.open() as memory:
                memory.past.update()
            said += _replay(repo, copy)
            ended.append((max(times), copy))
        assert not (repo.store / "faults.log").exists(), (repo.store / "faults.log").read_text()
        return said


def run(workshop):
    said = replay(workshop.folder)
    if path := os.environ.get("BENCH_QUOTATIONS"):
        Path(path).write_text(json.dumps([{"key": each.key, **each._asdict()} for each in said], indent=1))
    occasions = ", ".join(f"{name} {times}" for name, times in Counter(each.occasion for each in said).items())
    yield Row("quotations in 120 replayed conversations", f"{len(said)} ({occasions})")
    labels = json.loads(LABELS.read_text())["helps"] if LABELS.exists() else {}
    if judged := [labels[each.key] for each in said if each.key in labels]:
        detail = f"{sum(judged)} of {len(judged)} model-labelled; {len(said) - len(judged)} have no label"
        yield at_least("of those, the share that helps with the work", sum(judged) / len(said), 0.7, detail=detail)
        yield Row("helpful quotations that a lower threshold gives", f"{sum(labels.values())} of {len(labels)}")
