"""Reflection on the real transcripts, beside ccusage."""

import json
import os
import re
import shutil

from bench.kit import BARE, Row, at_most, medians, megabytes, needs, process
from testbed import places
from testbed.project import Repo


def run(workshop):
    needs(places.DATA)
    home, repo = places.unpack("transcripts", workshop.folder), Repo(workshop.folder / "reflect")
    ours = [places.PASSDOWN, "reflect", "--sessions", "--all"]
    theirs = [shutil.which("node"), needs(places.MODULES / "ccusage" / "dist" / "index.js"), "daily", "--offline"]

    def options(cache, home=home):
        return {
            "cwd": repo.path,
            "env": {
                "HOME": str(home),
                "PATH": os.environ["PATH"],
                "PASSDOWN_REFLECTIONS_DIR": str(workshop.folder / f"cache-{cache}"),
            },
        }

    actions = {
        "cold": lambda n: process(ours, **options(n)),
        "ccusage": lambda _: process(theirs, **options(0)),
        "cached": lambda _: process(ours, **options(0)),
        "bare": lambda _: process(BARE),
    }
    times, peak = medians(actions, 7), megabytes(ours, **options("peak"))
    yield at_most(
        "cold reflect, against ccusage's time", times["cold"] / times["ccusage"], 0.5, detail=f"{times['cold']:.2f} s"
    )
    yield at_most(
        "cold reflect, against ccusage's memory", peak / megabytes(theirs, **options(0)), 0.5, detail=f"{peak:.0f} MB"
    )
    yield at_most("cached reflect, against `python -c pass`", times["cached"] / times["bare"], 10)
    for copy in range(10):
        (folder := workshop.folder / "tenfold" / ".claude" / "projects" / str(copy)).mkdir(parents=True)
        for path in home.glob(".claude/projects/*/*.jsonl"):
            (folder / f"{copy}{path.name[1:]}").write_bytes(
                re.sub(rb'("uuid":")', rb"\g<1>%d" % copy, path.read_bytes())
            )
    yield at_most(
        "memory with ten times the transcripts",
        megabytes(ours, **options("tenfold", workshop.folder / "tenfold")) / peak,
        1.5,
    )
    found = {
        summary["session"][:8]: summary["success"]
        for summary in json.loads(process([*ours, "--json"], **options(0)))["summaries"]
    }
    labels = json.loads((places.ROOT / "bench" / "outcomes.json").read_text())["success"]
    agreed, abstained = (
        sum(found[id] == label for id, label in labels.items()),
        sum(found[id] is None and label is not None for id, label in labels.items()),
    )
    yield Row(
        "outcomes that agree with the model's labels",
        (
            f"{agreed} of {len(labels)} (abstains on {abstained}; always saying success would agree on "
            f"{sum(label is True for label in labels.values())})"
        ),
    )
