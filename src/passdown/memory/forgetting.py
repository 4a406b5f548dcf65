"""Erasing a note or a task for good."""

from contextlib import suppress

from passdown.base.errors import StoreError
from passdown.memory.ledger import Ledger
from passdown.memory.note import from_view, mark
from passdown.memory.notes import Notes
from passdown.store import notes as view
from passdown.store.event import FORGOTTEN, Draft
from passdown.store.vectors import Vectors


def forget(ledger: Ledger, kind: str, id: str) -> list[str]:
    """A task takes its notes with it. Returns the ids of all that was erased."""
    with ledger.write():
        notes = Notes(ledger).list(task=id, all=True) if kind == "task" else [Notes(ledger).get(id)]
        tombstones = [Draft(FORGOTTEN, f"note:{note.id}", None, mark=mark(note.text)) for note in notes]
        if kind == "task":
            tombstones.insert(0, Draft(FORGOTTEN, f"task:{id}", None))
        ledger.append(*tombstones, bookkeeping=True)
    return [tombstone.subject.partition(":")[2] for tombstone in tombstones]


def erase_copies(ledger: Ledger, subject: str) -> None:
    """What local caches hold of something just forgotten, here or on another clone."""
    kind, _, id = subject.partition(":")
    found = view.get(ledger.log.db, id) if kind == "note" else None
    if text := from_view(found[2]).text if found else ledger.state(subject)["fields"].get("request"):
        with suppress(StoreError):
            ledger.trail.erase(text)
            Vectors(ledger.project.file("vectors.db")).erase(id)
