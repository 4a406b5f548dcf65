"""The few notes that a review must read. All are sifted once, and after that only those that change."""

import os
import time
from contextlib import closing, suppress

from passdown.base import background
from passdown.base.errors import StoreError
from passdown.base.values import key_of
from passdown.memory.branches import Branches
from passdown.memory.note import Note, from_view, is_from_instructions
from passdown.memory.workspace import Workspace
from passdown.store import notes as view
from passdown.store.sieve import SIEVE, Sieve, Sifted
from passdown.text import words

_AT_ONCE = 500  # events
_BEGUN, _LONGEST = "review-begun", 60  # a file, and seconds


def wording(note: Note) -> str:
    """Equal only where the words surely say the same."""
    return key_of(note.kind, note.task, note.to, note.command, words.wording(note.text))


def _sifted(note: Note) -> Sifted:
    watched = note.anchors or note.supersedes or note.kind == "handoff" or is_from_instructions(note)
    return Sifted(note.id, wording(note), note.branch, bool(watched))


def _seq(workspace: Workspace, sieve: Sieve) -> int:
    seq, hash = sieve.place()
    return seq if view.hash_at(workspace.log.db, seq) == hash else 0


def left_to_background(workspace: Workspace) -> bool:
    """If many notes are new since the last review, another process compares them."""
    project, new = workspace.project, view.last_event(workspace.current.db)
    if new > _AT_ONCE and os.path.exists(path := project.file(SIEVE)):
        with suppress(StoreError), closing(Sieve(path)) as sieve:
            new -= _seq(workspace, sieve)
    with suppress(OSError):  # a read-only store
        is_running = os.path.exists(begun := project.file(_BEGUN)) and time.time() - os.path.getmtime(begun) < _LONGEST
        if new > _AT_ONCE and not is_running:
            open(begun, "w").close()
            background.start(project.root, "review")
        if new > _AT_ONCE:
            workspace.tell("many notes are new, and are still being compared. This list will grow in a moment")
            return True
    return False


def suspects(workspace: Workspace, *, patient: bool) -> list[Note]:
    """Open ones, the newest first."""
    try:
        return _suspects(workspace, workspace.project.file(SIEVE), patient)
    except StoreError:  # there may be no store yet, or a read-only one
        return _suspects(workspace, ":memory:", True)


def _suspects(workspace: Workspace, path: str, patient: bool) -> list[Note]:
    db, branches = workspace.log.db, Branches(workspace)
    with closing(Sieve(path)) as sieve:
        if patient and (seq := _seq(workspace, sieve)) < (last := view.last_event(db)):
            subjects = workspace.log.subjects_after(seq) if seq else ()
            changed = [subject[5:] for subject in subjects if subject.startswith("note:")] if seq else None
            rows = view.select(db, view.filters(open_only=True) if changed is None else view.open_among(changed), 0, 0)
            sieve.update((last, view.hash_at(db, last)), changed, [_sifted(from_view(row[2])) for row in rows])
        branches.look(names := [name for name in sieve.branches() if name != branches.current])
        ids = sieve.caught([name for name in names if branches.standing(name) == "abandoned"])
    return [from_view(row[2]) for row in view.select(db, view.open_among(ids), None, 0)]
