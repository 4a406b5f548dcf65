"""How much of what one team's people taught is noticed as it is said, reaches the packet, and ends as a proposal.

A model must answer the packets, so its proposals are recorded in teachings.json, by place. To have them answered anew,
set BENCH_PACKETS to a folder: each is written there as `SET-N.txt`, and `SET-N.json` is taken as its answer.
BENCH_SETS names the sets to run.
"""

import json
import os
from pathlib import Path

from bench.kit import Row, at_least, at_most, needs, own_home
from passdown.learn.learning import PACKET_TOKENS
from passdown.text import teaching
from passdown.transcripts import discovery
from testbed.places import DATA, unpack
from testbed.project import Repo

LABELS = Path(__file__).with_name("teachings.json")
SETS = {"first": "transcripts", "second": "second/transcripts"}


def move_in(name, folder, repo):
    """Puts a set's transcripts in the present HOME, as held in that repository. Returns their size."""
    needs(DATA / f"{SETS[name]}.tar.xz")
    unpack(SETS[name], folder)
    (target := Path.home() / ".claude" / "projects" / "p").mkdir(parents=True)
    paths = list(folder.glob("transcripts/.claude/projects/*/*.jsonl"))
    for path in paths:
        text = path.read_text()
        cwd = next(line["cwd"] for line in map(json.loads, filter(str.strip, text.split("\n"))) if "cwd" in line)
        (target / path.name).write_text(text.replace(cwd, str(repo.path)))
    return sum(path.stat().st_size for path in paths)


def _said():
    """Each turn of a person that a hook can hear, by place."""
    for source in discovery.survey(print).sources:
        for step in discovery.read(source).steps:
            if step.activity.kind == "prompt":
                yield f"{source.id[:8]}:{step.line}", step.activity.text
            for asked, said in step.answer.replies if step.answer else ():
                yield f"{source.id[:8]}:{step.answer.line}", "" if asked else said


def _share(entries, places):
    found = sum(not places.isdisjoint(entry["at"]) for entry in entries)
    return found / len(entries), f"{found} of {len(entries)}"


def _answered(memory, name):
    """Proposals from the answers in BENCH_PACKETS, if there are any."""
    if not (folder := os.environ.get("BENCH_PACKETS")):
        return None
    for number in range(1, 100):
        if not (packet := memory.learning.packet(PACKET_TOKENS)).text:
            break
        Path(folder, f"{name}-{number}.txt").write_text(packet.text)
        answer = Path(folder, f"{name}-{number}.json")
        memory.learning.answer(answer.read_text() if answer.exists() else "[]")
    taught = [each for each in memory.inbox.list() if each.evidence]
    found = [[f"{each.conversation[:8]}:{each.line}" for each in proposal.evidence] for proposal in taught]
    Path(folder, f"{name}-proposed.json").write_text(json.dumps(found))
    return found


def _rows(name, labels, repo, size):
    clear, doubtful = labels["teachings"], labels["borderline"]
    taught, labelled = ({at for entry in each for at in entry["at"]} for each in (clear, clear + doubtful))
    said = dict(_said())
    asked, others = {at for at, text in said.items() if teaching.teaches(text)}, said.keys() - labelled
    share, detail = _share(clear, asked)
    also = f"{len(asked & taught)} of their {len(taught)} turns; borderline {_share(doubtful, asked)[1]}"
    yield at_least(f"{name}: teachings that bring the question", share, 0.75, detail=f"{detail}; {also}")
    wrong = len(asked & others)
    yield at_most(f"{name}: other turns that do", 100 * wrong / len(others), 5, "%", f"{wrong} of {len(others)}")
    with repo.open() as memory:
        packet = memory.learning.packet(1_000_000)
        reached = {f"{each.conversation[:8]}:{each.line}" for each in packet.excerpts}
        share, detail = _share(clear + doubtful, reached)
        yield at_least(f"{name}: teachings in the packet, borderline too", share, 0.9, detail=detail)
        percent = 100 * len(packet.text.encode()) / size
        yield at_most(f"{name}: the packet's size", percent, 3, "%", f"{packet.tokens:,} tokens")
        proposed = _answered(memory, name) or labels.get("proposed")
    if not proposed:
        yield Row(f"{name}: proposals", "no answer yet")
        return
    places = {at for each in proposed for at in each}
    share, detail = _share(clear, places)
    yield at_least(f"{name}: recall", share, 0.7, detail=f"{detail}; borderline {_share(doubtful, places)[1]}")
    right, sure = (sum(not wanted.isdisjoint(each) for each in proposed) for wanted in (labelled, taught))
    detail = f"{right} of {len(proposed)}; {sure} without the borderline"
    yield at_least(f"{name}: precision", right / len(proposed), 0.8, detail=detail)


def run(workshop):
    labels = json.loads(LABELS.read_text())
    for name in os.environ.get("BENCH_SETS", " ".join(SETS)).split():
        with own_home(workshop.folder / f"teachings-{name}") as home:
            (repo := Repo(home / "project")).settings("past_days = 100000")
            yield from _rows(name, labels[name], repo, move_in(name, home / "data", repo))
