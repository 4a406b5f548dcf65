"""Erasing a note or a task for good."""

from collections.abc import Callable
from contextlib import suppress

from passdown.activity.trail import Trail
from passdown.base.errors import StoreError
from passdown.base.project import Project
from passdown.memory import record
from passdown.memory.note import from_view, mark
from passdown.memory.notes import Notes
from passdown.memory.workspace import Workspace
from passdown.store import notes as view
from passdown.store.event import FORGOTTEN, Draft
from passdown.store.log import Log
from passdown.store.vectors import Vectors


def forget(workspace: Workspace, kind: str, id: str) -> list[str]:
    """A task takes its notes with it. Returns the ids of all that was erased."""
    with workspace.write():
        notes = Notes(workspace).list(task=id, all=True) if kind == "task" else [Notes(workspace).get(id)]
        tombstones = [Draft(FORGOTTEN, f"note:{note.id}", None, mark=mark(note.text)) for note in notes]
        if kind == "task":
            tombstones.insert(0, Draft(FORGOTTEN, f"task:{id}", None))
        workspace.append(*tombstones, bookkeeping=True)
    return [tombstone.subject.partition(":")[2] for tombstone in tombstones]


def erase_copies(log: Log, subject: str, project: Project, trail: Trail, erase: Callable[[str], None]) -> None:
    """What local caches hold of something just forgotten, here or on another clone."""
    kind, _, id = subject.partition(":")
    found = view.get(log.db, id) if kind == "note" else None
    if text := from_view(found[2]).text if found else record.load(log, subject).fields.get("request"):
        with suppress(StoreError):
            trail.erase(text)
            Vectors(project.file("vectors.db")).erase(id)
        with suppress(StoreError):
            erase(text)
