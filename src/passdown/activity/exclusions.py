"""What must not be indexed or quoted. It is kept beside the index, so that deleting the index brings nothing back."""

import json
import time
from contextlib import suppress

from passdown.base.project import Project
from passdown.base.values import Json, as_dict, encode

_NAME = "past-kept-out.jsonl"


def _add(project: Project, entry: Json) -> None:
    with open(project.file(_NAME), "a", encoding="utf-8") as file:
        file.write(f"\n{encode(entry)}")


def forget(project: Project, id: str, line: int | None = None) -> None:
    """An item, or one turn of a conversation."""
    _add(project, {"id": id, "line": line})


def judge(project: Project, id: str, *, helpful: bool) -> None:
    _add(project, {"judged": id, "helpful": helpful})


def unheard(project: Project, instance: str) -> None:
    """A conversation from its present prompt on: Passdown was off for it."""
    if instance not in KeptOut(project).unheard:
        _add(project, {"instance": instance, "from": time.time() - 10})  # the prompt is logged before its hook runs


def was_off(project: Project, since: float) -> None:
    _add(project, {"from": since, "until": time.time()})


class KeptOut:
    def __init__(self, project: Project) -> None:
        self.ids: set[str] = set()
        self.unhelpful: set[str] = set()
        self.unheard: dict[str, float] = {}
        self._turns: set[tuple[str, int]] = set()
        self._pauses: list[tuple[float, float]] = []
        with suppress(FileNotFoundError), open(project.file(_NAME), "rb") as file:
            for line in file:
                with suppress(ValueError, KeyError):  # a blank line, or one that a kill cut short
                    self._take(as_dict(json.loads(line)))

    def _take(self, entry: Json) -> None:
        if "judged" in entry:
            (self.unhelpful.discard if entry["helpful"] else self.unhelpful.add)(entry["judged"])
        elif "instance" in entry:
            self.unheard.setdefault(entry["instance"], entry["from"])
        elif "until" in entry:
            self._pauses.append((entry["from"], entry["until"]))
        elif entry["line"] is None:
            self.ids.add(entry["id"])
        else:
            self._turns.add((entry["id"], entry["line"]))

    def hides(self, id: str, instance: str, line: int, at: float) -> bool:
        paused = any(start <= at <= end for start, end in self._pauses)
        return paused or (id, line) in self._turns or at >= self.unheard.get(instance, float("inf"))
