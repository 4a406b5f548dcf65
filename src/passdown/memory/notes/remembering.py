"""Takes spooled notes into the history, each once."""

import os

from passdown.memory.note import Note
from passdown.memory.workspace import Workspace
from passdown.store import spool
from passdown.store.spool import Spooled


def as_note(entry: Spooled) -> Note:
    author = entry.provenance.get("author")
    return Note(entry.id, "fact", entry.text, pinned=True, branch=entry.branch, created_at=entry.at, author=author)


def due(workspace: Workspace) -> list[Spooled]:
    """Those meant for this store: a stray PASSDOWN_URL must not send a local project's notes to a server."""
    project, shared = workspace.project, workspace.log.upstream is not None
    if os.path.dirname(workspace.log.path) != project.folder:
        return []  # the personal store
    return [entry for entry in spool.waiting(project) if (entry.for_server or project.on_server) == shared]


def take_in(workspace: Workspace, wait: float | None = None, own: str | None = None) -> dict[str, Note]:
    """The notes, by their entries' ids. `own` is the present caller's entry, whose provenance is known in full."""
    from passdown.memory.notes.writing import Notes

    stored = {}
    with workspace.write(wait):
        for entry in (entries := due(workspace)):
            if not workspace.log.events_of(f"note:{entry.id}"):
                stored[entry.id] = Notes(workspace).take_in(
                    as_note(entry), None if entry.id == own else entry.provenance
                )
    for entry in entries:
        spool.remove(workspace.project, entry)
    return stored
