"""What the benchmarks share: stores of realistic notes, and whole processes timed side by side."""

import json
import os
import random
import statistics
import subprocess
import sys
import time
from contextlib import contextmanager
from functools import cached_property
from typing import NamedTuple
from unittest.mock import patch

from passdown.base.clock import stamp
from testbed import places
from testbed.project import Repo, at_work_in

BARE = [sys.executable, "-c", "pass"]
# A child's peak memory starts at its parent's size, so a small process must be the one to start it.
_PEAK = "import os,sys;print(os.wait4(os.spawnv(os.P_NOWAIT,sys.argv[1],sys.argv[1:]),0)[2].ru_maxrss,file=sys.stderr)"


class Missing(Exception):
    pass


class Row(NamedTuple):
    measure: str
    result: str
    target: str = ""
    met: bool | None = None


def at_most(measure, value, limit, unit="×", detail=""):
    return Row(
        measure,
        f"{value:.{0 if value > 999 else 2}f}{unit}" + (f" ({detail})" if detail else ""),
        f"≤ {limit:g}{unit}",
        value <= limit,
    )


def at_least(measure, value, limit, unit="", detail=""):
    return Row(
        measure, f"{value:.3f}{unit}" + (f" ({detail})" if detail else ""), f"≥ {limit:.2g}{unit}", value >= limit
    )


def needs(path):
    if not path or not path.exists():
        raise Missing(path or "PostgreSQL")
    return path


def read_lines(path):
    return [json.loads(line) for line in needs(path).read_text().splitlines()]


def timed(action, *arguments, **options):
    start = time.perf_counter()
    action(*arguments, **options)
    return time.perf_counter() - start


def medians(actions, rounds):
    """Each action's median time. They take turns, so that a busy moment of the machine falls on all alike."""
    times = [{name: timed(action, n) for name, action in actions.items()} for n in range(rounds + 1)][1:]
    return {name: statistics.median(round[name] for round in times) for name in actions}


def process(command, **options):
    return subprocess.run(command, capture_output=True, text=True, check=True, **options).stdout


def megabytes(command, **options):
    done = subprocess.run(
        [sys.executable, "-S", "-c", _PEAK, *map(str, command)], capture_output=True, text=True, **options
    )
    return int(done.stderr.split()[-1]) / (1 << 20 if sys.platform == "darwin" else 1 << 10)


class Workshop:
    def __init__(self, folder):
        self.folder, self._stores, self.import_seconds, self.made = folder, {}, {}, {}

    @cached_property
    def queries(self):
        return [query["query"] for query in read_lines(places.DATA / "recall" / "pm" / "queries.jsonl")]

    def texts(self, size):
        """Two sentences each, drawn from real work items."""
        notes, chance = read_lines(places.DATA / "recall" / "pm" / "notes.jsonl"), random.Random(7)
        sentences = [sentence for note in notes for sentence in note["text"].split(". ") if 30 < len(sentence) < 250]
        return [". ".join(chance.sample(sentences, 2)) for _ in range(size)]

    def store(self, size):
        """A year of notes of every kind, an open task, and a handoff."""
        if size not in self._stores:
            repo = self._stores[size] = Repo(self.folder / f"store-{size}")
            kinds = ["fact"] * 10 + ["decision"] * 6 + ["lesson", "failure", "risk", "constraint"]
            notes = (
                {
                    "text": text,
                    "kind": kinds[n % 20],
                    "created_at": stamp(1.76e9 + n * 3e7 / size),
                    "files": [f"src/m{n % 2000}.py"] * (n % 5 == 0),
                }
                for n, text in enumerate(self.texts(size))
            )
            path = repo.write("notes.jsonl", "".join(json.dumps(note) + "\n" for note in notes))
            self.import_seconds[size] = timed(repo.run, "import", path)
            task = repo.json("task", "create", "identity", self.queries[0], "--exit", "Tests pass")["id"]
            repo.run(
                "handoff",
                "--from",
                "engineer",
                "--to",
                "tester",
                "--task",
                task,
                "Detection is done; check every harness",
            )
        return self._stores[size]

    def close(self):
        """Hooks start indexers, which would still be writing to the folder as it is deleted."""
        deadline = time.monotonic() + 120
        while at_work_in(self.folder) and time.monotonic() < deadline:
            time.sleep(0.1)


@contextmanager
def own_home(folder):
    """So that one project's transcripts do not lengthen another's search for its own."""
    folder.mkdir(parents=True, exist_ok=True)
    with patch.dict(os.environ, HOME=str(folder)):
        yield folder
