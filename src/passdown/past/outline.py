"""What a first brief says of the past. It is worked out while indexing, so that a hook only reads it."""

import json
from typing import NamedTuple

from passdown.store.past import Kind, PastFile, table_of


class Branch(NamedTuple):
    name: str
    at: float
    title: str


class Outline(NamedTuple):
    """`checks` are commands that have passed here, and `branches` those with the latest work."""

    counts: dict[Kind, int]
    checks: list[str]
    branches: list[Branch]

    def size(self, table: str) -> int:
        return sum(count for kind, count in self.counts.items() if table_of(kind) == table)


def load(past: PastFile) -> Outline:
    kept = json.loads(past.get("outline") or "{}")
    branches = [Branch(**branch) for branch in kept.get("branches", [])]
    return Outline(kept.get("counts", {}), kept.get("checks", []), branches)
