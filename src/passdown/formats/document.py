"""A file's content in a record's terms, and how its edits are taken in.

A file is compared with the version that it was made from, not with the store. So only what its editor changed is
applied, and a stale copy undoes nothing.
"""

import json
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from passdown.base.errors import InvalidInput
from passdown.base.strings import check_name, check_text
from passdown.base.values import Json, encode, key_of
from passdown.memory.note import OPEN, Note, fingerprint, mark
from passdown.memory.notes.staleness import Tree
from passdown.memory.notes.writing import Notes, creation, resolution
from passdown.memory.record import Delta, Record
from passdown.memory.task import TaskStatus
from passdown.memory.workspace import Workspace
from passdown.store.event import Draft

Digests = dict[str, str]
_VERSIONS = 20
_STATUSES: dict[TaskStatus, tuple[str, ...]] = {
    "completed": ("complete", "done", "closed", "finished", "resolved"),
    "blocked": ("blocked", "paused", "on hold"),
    "archived": ("archived", "cancel", "abandoned", "deleted"),
    "later": ("later",),
    "dropped": ("dropped",),
}


class Document(NamedTuple):
    """`version` is the stamp of the export that the file began as. `lasting` kinds stay when the file drops them."""

    subject: str
    format: str
    fields: Json
    sets: dict[str, Json]
    notes: Sequence[Note] = ()
    version: str | None = None
    lasting: Sequence[str] = ()
    author: str | None = None  # of a new subject, where the file says
    updated_at: str | None = None


def read_status(text: str) -> TaskStatus:
    said = "".join(c if c.isalpha() else " " for c in text.lower()).strip()
    return next((status for status, words in _STATUSES.items() if said.startswith(words)), "in_progress")


def task_id_from(text: str) -> str:
    """Spaces and punctuation become hyphens. Anything that looks like a path is refused."""
    if "/" not in text and "\\" not in text and ".." not in text:
        text = "".join(c if c.isalnum() or c in "_.@+-" else "-" for c in text).strip("-.@+")
    return check_name(text, "the task's id")


def _note_key(note: Note) -> str:
    return f"note/{note.kind}:{note.to or ''}:{mark(note.text)}"


def digests(document: Document) -> Digests:
    found = {f"field/{name}": value for name, value in document.fields.items()}
    found |= {f"{name}/{key}": value for name, entries in document.sets.items() for key, value in entries.items()}
    found |= {_note_key(note): note.why for note in document.notes}
    return {key: key_of([value], length=8) for key, value in found.items()}


def versions(workspace: Workspace, subject: str, format: str) -> dict[str, Digests]:
    """What the latest exports of a subject held, by stamp. They are digests, so no forgotten text lingers."""
    kept: dict[str, Digests] = json.loads(workspace.log.get(f"exported:{format}:{subject}") or "{}")
    return kept


def stamp_of(document: Document) -> str:
    return key_of(digests(document), length=10)


def remember_version(workspace: Workspace, document: Document) -> None:
    kept, stamp = versions(workspace, document.subject, document.format), stamp_of(document)
    newest = [*((old, held) for old, held in kept.items() if old != stamp), (stamp, digests(document))][-_VERSIONS:]
    workspace.log.set(f"exported:{document.format}:{document.subject}", encode(dict(newest)))


def forget_versions(workspace: Workspace, document: Document) -> None:
    workspace.log.unset(f"exported:{document.format}:{document.subject}")


def new_note(note: Note, identity: str, tree: Tree) -> Draft:
    """Its id comes from its fingerprint, so that two clones that import one file end with one note."""
    id = key_of("import", identity)
    data = creation(note._replace(anchors=tree.anchors(note)) if note.files else note)
    data["init"].setdefault("author", "imported")  # whoever runs the import did not write it
    return Draft("note.added", f"note:{id}", data, note.created_at or None, key=id)


def signature(author: str | None) -> Json | None:
    return {"author": author, "bookkeeping": True} if author else None


def merge(workspace: Workspace, document: Document, *, mirrored: bool = False) -> int:
    """Take a file in, and return how many events that took. Call it inside a write."""
    if workspace.log.is_forgotten(document.subject):
        return 0
    state, now = workspace.state(document.subject), digests(document)
    exported = versions(workspace, document.subject, document.format)
    imported = dict(state.entries("imports").get(document.format, {}))
    same_line = imported.pop("version", "") == (document.version or "") and not (mirrored and exported)
    base = imported if imported and (same_line or not exported) else exported.get(document.version or "")
    # With no way to tell which version it was made from, only what no version held is an edit, and nothing is removed.
    known = [base] if base is not None else [imported, *exported.values()]
    changed = {key for key, digest in now.items() if all(version.get(key) != digest for version in known)}
    removed = {key: digest for key, digest in (base or {}).items() if key not in now}
    if not changed and not removed:
        return 0
    delta = _delta(state, document, changed, removed, has_base=base is not None)
    drafts = _note_drafts(workspace, document, changed, removed)
    key = None
    if not mirrored:
        key = key_of(document.subject, document.format, state.fields.get("imported") or "", now)
        delta.put("imports", document.format, {**now, "version": document.version or ""})
        delta.set("imported", key)
    is_new, kind = state.made is None, document.subject.partition(":")[0]
    type = "task.created" if is_new and kind == "task" else f"{kind}.changed"
    at = document.updated_at or (document.fields.get("created_at") if is_new else None)
    drafts.insert(0, Draft(type, document.subject, delta.data, at, key, signature(document.author if is_new else None)))
    workspace.append(*drafts, bookkeeping=True)
    return sum(bool(draft.data) for draft in drafts)


def _delta(
    state: Record, document: Document, changed: set[str], removed: Mapping[str, str], *, has_base: bool
) -> Delta:
    delta = Delta(state)
    for name, value in document.fields.items():
        if state.made is None:
            delta.init(**{name: value})
        elif f"field/{name}" in changed and (has_base or value not in (None, "in_progress")):
            delta.set(name, value)
    for name, entries in document.sets.items():
        for key, value in entries.items():
            if f"{name}/{key}" in changed and (has_base or value is not False):
                delta.put(name, key, value)
    for path, digest in removed.items():
        name, _, key = path.partition("/")
        entry = state.entry(name, key)
        if entry and key_of([entry.value], length=8) == digest:  # else it has changed since its remover saw it
            delta.drop(name, key)
    return delta


def _note_drafts(
    workspace: Workspace, document: Document, changed: set[str], removed: Mapping[str, str]
) -> list[Draft]:
    if not document.notes and not removed:
        return []
    kind, _, name = document.subject.partition(":")
    owned = []
    if kind == "role" or workspace.state(document.subject).made:
        owned = Notes(workspace).list(
            all=True, task=name if kind == "task" else None, role=name if kind == "role" else None
        )
    held = {_note_key(note._replace(kind="fact", to=None)): note for note in owned if note.kind == "handoff"}
    held |= {_note_key(note): note for note in sorted(owned, key=lambda note: note.is_open)}
    drafts, tree, forgotten = [], Tree(workspace.project.root), workspace.log.marks()
    for key, note in {_note_key(note): note for note in document.notes}.items():
        if key not in changed or mark(note.text) in forgotten:
            continue
        if (old := held.get(key)) is None:
            check_text(note.text, f"a {note.kind}")
            drafts.append(new_note(note, fingerprint(note), tree))
        elif old.resolution == _REMOVED and old.status == "resolved":
            drafts.append(Draft("note.reopened", f"note:{old.id}", {"set": {"status": OPEN, "why": note.why}}))
        elif note.why and note.why != old.why:
            drafts.append(Draft("note.changed", f"note:{old.id}", {"set": {"why": note.why}}))
    gone = (held[key] for key in removed if key in held)
    return drafts + [resolution(n.id, _REMOVED) for n in gone if n.is_open and n.kind not in document.lasting]


_REMOVED = "removed from the file it came from"


def located(path: str, line: int, error: InvalidInput) -> InvalidInput:
    return error if str(error).startswith(path) else InvalidInput(f"{path}, line {line}: {error}")


def line_of(text: str, needle: str) -> int:
    return text.count("\n", 0, max(text.lower().find(needle.lower()), 0)) + 1
