"""Mends what forgetting, or changes made apart, can leave. It only writes events, so that every version agrees."""

from passdown.memory.note import Note, from_view, mark
from passdown.memory.record import Delta, item_key
from passdown.memory.succession import is_astray, leads_to, stored_note
from passdown.memory.workspace import Workspace
from passdown.store import notes as view
from passdown.store.event import FORGOTTEN, Draft
from passdown.store.log import UNREPAIRED


def repair(workspace: Workspace, ended: frozenset[str] = frozenset()) -> None:
    """Inside a write. `ended` are forgotten notes that had been resolved, so that what they replaced stays closed."""
    log = workspace.log
    orphans = [from_view(row[2]) for row in view.of_forgotten_tasks(log.db)]
    workspace.append(*(Draft(FORGOTTEN, f"note:{n.id}", None, mark=mark(n.text)) for n in orphans), bookkeeping=True)
    for id in sorted(view.ids_where(log.db, "status", "superseded")):  # one order, so that clones mend alike
        if (note := stored_note(log, id)) and is_astray(log, note):
            _relink(workspace, note, ended)
    log.unset(UNREPAIRED)


def _relink(workspace: Workspace, note: Note, ended: frozenset[str]) -> None:
    log, delta = workspace.log, Delta(workspace.state(f"note:{note.id}"))
    gone = [id for id in note.superseded_by if log.is_forgotten(f"note:{id}")]
    naming = [from_view(row[2]) for id in gone for row in view.holding(log.db, id)]
    heirs = [other.id for other in naming if other.id != note.id and set(other.supersedes) & set(gone)]
    kept = [id for id in (*note.superseded_by, *heirs) if id not in gone and not leads_to(log, id, note.id)]
    for id in set(note.superseded_by) - set(kept):
        delta.drop("superseded_by", item_key(id))
    delta.add("superseded_by", kept)
    if not kept and set(gone) & ended:
        delta.set("status", "resolved")
    workspace.append(Draft("note.changed", f"note:{note.id}", delta.data), bookkeeping=True)
    for heir in heirs:
        inherited = Delta(workspace.state(f"note:{heir}"))
        inherited.add("supersedes", [note.id] * (heir in kept))
        workspace.append(Draft("note.changed", f"note:{heir}", inherited.data), bookkeeping=True)
    if (mended := stored_note(log, note.id)) and mended.is_open:
        cause = "what replaced it was forgotten" if gone else "it and another had each been merged into the other"
        workspace.tell(f"{note.short_id} is open again, since {cause}; `passdown resolve {note.short_id}` closes it")
