"""Erasing a note or a task for good."""

import os
from collections.abc import Sequence

from passdown.activity import exclusions
from passdown.base.errors import StoreError
from passdown.base.project import Project, caches
from passdown.memory import record
from passdown.memory.note import Note, from_view, mark
from passdown.memory.notes.writing import Notes
from passdown.memory.upkeep.repair import repair
from passdown.memory.workspace import Workspace
from passdown.store import notes as view
from passdown.store.event import FORGOTTEN, Draft
from passdown.store.log import Log
from passdown.text.quotes import fingerprint, needle, quotes

_SOUGHT = 20  # of a task's notes; each is a pass over the store


def forget(workspace: Workspace, kind: str, id: str) -> list[str]:
    """A task takes its notes with it. Returns the ids of all that was erased, and tells what remains."""
    with workspace.write():
        notes = Notes(workspace).list(task=id, all=True) if kind == "task" else [Notes(workspace).get(id)]
        kin = _other_wordings(workspace.log, notes)
        tombstones = [Draft(FORGOTTEN, f"note:{note.id}", None, mark=mark(note.text)) for note in notes]
        if kind == "task":
            tombstones.insert(0, Draft(FORGOTTEN, f"task:{id}", None))
        workspace.append(*tombstones, bookkeeping=True)
        repair(workspace, frozenset(note.id for note in notes if note.status == "resolved"))
    _tell_what_remains(workspace, notes, kin)
    return [tombstone.subject.partition(":")[2] for tombstone in tombstones]


def _other_wordings(log: Log, notes: Sequence[Note]) -> list[str]:
    """The ids of all that they replaced or were replaced by, however long ago."""
    seen, ahead = {note.id: None for note in notes}, list(notes)
    for note in ahead:
        for id in (*note.supersedes, *note.superseded_by):
            if id not in seen and (found := view.get(log.db, id)):
                seen[id] = None
                ahead.append(from_view(found[2]))
    return list(seen)[len(notes) :]


def _tell_what_remains(workspace: Workspace, notes: Sequence[Note], kin: list[str]) -> None:
    log, project = workspace.log, workspace.project
    same: dict[str, None] = {}
    for note in notes[:_SOUGHT]:
        for text in filter(None, (note.text, note.why)):
            sought = needle(text)
            for other in (from_view(row[2]) for row in view.holding(log.db, max(text.split(), key=len, default=""))):
                if mark(other.text) == mark(text) or (sought and quotes(f"{other.text} {other.why or ''}", sought)):
                    same[other.id] = None
    for ids, what in ((kin, "other wordings of it"), ([id for id in same if id not in kin], "notes that quote it")):
        if ids:
            listed = " ".join(id[:8] for id in ids[:10]) + f" and {len(ids) - 10} more" * (len(ids) > 10)
            workspace.tell(f"{what} remain: {listed}. `passdown forget ID` erases each")
    if os.path.dirname(log.path) != project.folder:  # a personal note has never left its file
        return
    if log.get("remote"):
        workspace.tell("the git remote and other clones keep it until you and they sync")
    if log.upstream is None and caches(project.folder):
        workspace.tell("the server that this clone once used keeps it, until a command runs with its PASSDOWN_URL")
    for root in project.worktrees():
        if (root != project.root or not workspace.settings.mirror) and log.get(f"mirror:{root}"):
            workspace.tell(f"mirrored files in {root} may keep it, until something is written there with `mirror` on")


def keep_out(log: Log, subject: str, project: Project) -> None:
    """Enters in the ledger what has just been forgotten, here or on another clone, while its text is still known."""
    kind, _, id = subject.partition(":")
    note = from_view(found[2]) if kind == "note" and (found := view.get(log.db, id)) else None
    texts = [note.text, *(note.why or "").split("\n")] if note else [record.load(log, subject).fields.get("request")]
    if known := list(filter(None, texts)):
        try:
            exclusions.forget_note(project, id, set(filter(None, map(fingerprint, known))))
        except OSError as error:
            raise StoreError(f"cannot write to {project.folder} ({error.strerror}); nothing was written") from error
