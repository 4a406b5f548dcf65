"""Which note replaced which, and whether that still adds up."""

from passdown.memory.note import Note, from_view
from passdown.store import notes as view
from passdown.store.log import Log


def stored_note(log: Log, id: str) -> Note | None:
    return from_view(found[2]) if (found := view.get(log.db, id)) else None


def is_astray(log: Log, note: Note) -> bool:
    """Whether its task or successor was forgotten, or its successors lead back to it."""
    return bool(note.task and log.is_forgotten(f"task:{note.task}")) or any(
        log.is_forgotten(f"note:{id}") or leads_to(log, id, note.id) for id in note.superseded_by
    )


def leads_to(log: Log, start: str, end: str) -> bool:
    seen, ahead = set(), [start]
    while ahead:
        if (id := ahead.pop()) == end:
            return True
        if id not in seen and (note := stored_note(log, id)):
            seen.add(id)
            ahead += note.superseded_by
    return False
