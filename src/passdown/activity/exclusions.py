"""The ledger of what must not be kept or quoted. It holds no words, and outlives every store that obeys it.

A forgotten conversation is also entered in the user's own ledger, which holds wherever its project goes.
"""

import json
import os
import time
from collections.abc import Collection, Iterable
from contextlib import suppress

from passdown.base.project import Project, user_folder
from passdown.base.values import Json, as_dict, as_text, encode

LEDGER = "past-kept-out.jsonl"
_ERASURES = (b'"line"', b'"note"')  # keys of the entries for which something may have to be erased


def _files(project: Project | None) -> list[str]:
    own = [project.file(LEDGER)] if project and os.path.isdir(project.folder) else []
    return [*own, os.path.join(user_folder("data"), LEDGER)]


def _read(path: str, start: int = 0) -> bytes:
    with suppress(FileNotFoundError, NotADirectoryError), open(path, "rb") as file:
        file.seek(start)
        return file.read()
    return b""


def _add(project: Project | None, entry: Json, *, everywhere: bool = False) -> None:
    def append(path: str) -> None:
        os.makedirs(os.path.dirname(path), exist_ok=True)
        with open(path, "ab") as file:
            file.write(f"\n{encode(entry)}".encode(errors="replace"))
            file.flush()
            os.fsync(file.fileno())

    first, *others = _files(project)
    append(first)
    for path in others if everywhere else ():
        with suppress(OSError):  # a sandbox may allow only the project
            append(path)


def forget(project: Project, id: str) -> None:
    """A commit or a document."""
    _add(project, {"id": id, "line": None})


def forget_conversation(project: Project, id: str, agent: str, marks: Iterable[str]) -> None:
    """`agent` is its id in the trail, and `marks` are its steps', by which a fork's copies are known."""
    _add(project, {"id": id, "line": None, "agent": agent, "marks": " ".join(sorted(marks))}, everywhere=True)


def forget_note(project: Project, id: str, fingerprints: Collection[str]) -> None:
    if f'"{id}"'.encode() not in _read(_files(project)[0]):
        _add(project, {"note": id, "quotes": sorted(fingerprints)})


def withhold(project: Project | None, id: str, agent: str, version: str, marks: Iterable[str]) -> None:
    """More steps that a fork must not bring in, as of that version of a transcript. `agent` if it was forgotten."""
    entry = {"withheld": id, "agent": agent, "version": version, "marks": " ".join(sorted(marks))}
    _add(project, entry, everywhere=bool(agent))


def judge(project: Project, id: str, *, helpful: bool) -> None:
    _add(project, {"judged": id, "helpful": helpful})


def unheard(project: Project, instance: str) -> None:
    """A conversation from its present prompt on: Passdown was off for it."""
    if instance not in KeptOut(project).unheard:
        _add(project, {"instance": instance, "from": time.time() - 10})  # the prompt is logged before its hook runs


def was_off(project: Project, since: float) -> None:
    _add(project, {"from": since, "until": time.time()})


def is_forgotten(project: Project, *agents: str | None) -> bool:
    """For hooks, which cannot afford to parse the ledger."""
    entries = b"".join(map(_read, _files(project)))
    return any(f'"agent":"{agent}"'.encode() in entries for agent in agents if agent)


def size(project: Project) -> int:
    return os.path.getsize(path) if os.path.exists(path := project.file(LEDGER)) else 0


def has_erasures(project: Project, since: int) -> bool:
    """Whether anything has been forgotten since the ledger had that size."""
    if (now := size(project)) == since:
        return False
    added = _read(project.file(LEDGER), since if since < now else 0)
    return any(key in added for key in _ERASURES)


class KeptOut:
    def __init__(self, project: Project | None) -> None:
        self.ids: set[str] = set()
        self.agents: set[str] = set()
        self.notes: set[str] = set()
        self.quotes: set[str] = set()
        self.marks: set[str] = set()
        self.versions: dict[str, str] = {}
        self.unhelpful: set[str] = set()
        self.unheard: dict[str, float] = {}
        self._turns: set[tuple[str, int]] = set()
        since = project.off_since if project else None
        self._pauses = [] if since is None else [(since, float("inf"))]
        for line in b"\n".join(map(_read, _files(project))).splitlines():
            with suppress(ValueError, KeyError, TypeError):  # a blank line, or one that a kill cut short
                self._take(as_dict(json.loads(line)))

    def _take(self, entry: Json) -> None:
        self.marks.update(as_text(entry.get("marks")).split())
        self.agents.update(filter(None, [entry.get("agent")]))
        if "judged" in entry:
            (self.unhelpful.discard if entry["helpful"] else self.unhelpful.add)(entry["judged"])
        elif "instance" in entry:
            self.unheard.setdefault(entry["instance"], entry["from"])
        elif "until" in entry:
            self._pauses.append((entry["from"], entry["until"]))
        elif "note" in entry:
            self.notes.add(entry["note"])
            self.quotes.update(entry["quotes"])
        elif "withheld" in entry:
            self.versions[entry["withheld"]] = entry["version"]
        elif entry["line"] is None:
            self.ids.add(entry["id"])
        else:  # a turn that quoted a note which 1.1 forgot
            self._turns.add((entry["id"], entry["line"]))

    def hides_steps_of(self, instance: str) -> bool:
        return bool(self._pauses or self._turns) or instance in self.unheard

    def hides(self, id: str, instance: str, line: int, at: float) -> bool:
        paused = any(start <= at <= end for start, end in self._pauses)
        return paused or (id, line) in self._turns or at >= self.unheard.get(instance, float("inf"))
