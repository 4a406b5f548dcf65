"""The two public sets of one team's transcripts, which come without their repository."""

import json

from bench.kit import needs
from passdown.harnesses.transcript import Source
from passdown.transcripts import discovery
from testbed.places import DATA, unpack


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
