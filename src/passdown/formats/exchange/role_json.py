"""A role's memory as `context.json`."""

import os

from passdown.base.clock import epoch
from passdown.base.dates import read_time
from passdown.base.errors import InvalidInput
from passdown.base.strings import field_name
from passdown.base.values import Json, as_text, encode, plain
from passdown.formats.document import Document
from passdown.formats.exchange.task_json import VERSION
from passdown.memory.note import Note
from passdown.memory.notes.roles import LISTS, RoleMemory, bare_handoff
from passdown.memory.notes.team import waiting_handoffs
from passdown.memory.notes.writing import resolution
from passdown.memory.record import Record, item_key
from passdown.memory.workspace import Workspace, role_name

KEYS = frozenset({*LISTS, "raw_entries", "handoff_to", "active_files"})


def _texts(found: Json, name: str) -> list[str]:
    items = found.pop(name, None) or []
    if not isinstance(items, list | str):
        raise InvalidInput(f"`{name}` must be a list of strings")
    texts = (
        item if isinstance(item, str) else encode(item)
        for item in ([items] if isinstance(items, str) else items)
        if item
    )
    return [text for text in texts if text.strip()]


def read(given: Json, path: str) -> Document:
    found = {field_name(key) or key: value for key, value in given.items()}
    role = role_name(as_text(found.pop("role", None)) or os.path.basename(os.path.dirname(os.path.abspath(path))))
    if isinstance(version := found.pop("version", 1), int) and version > 1:
        raise InvalidInput(f"`version` is {version}, and only version 1 of this format is known")
    at = read_time(updated) if (updated := found.pop("last_updated", None)) else ""
    notes = [
        Note("", kind, text, role=role, created_at=at) for name, kind in LISTS.items() for text in _texts(found, name)
    ]
    raw, target = _texts(found, "raw_entries"), as_text(found.pop("handoff_to", None)).strip()
    last = (
        Note("", "handoff", raw.pop() if raw else bare_handoff(role), role=role, to=role_name(target), created_at=at)
        if target
        else None
    )
    notes += [*(Note("", "fact", text, role=role, created_at=at) for text in raw), *([last] if last else [])]
    files, stamp = {item_key(file): file for file in _texts(found, "active_files")}, as_text(found.pop(VERSION, None))
    fields = {"handoff_to": last.to if last else None, "created_at": at or None}
    # The source drops its oldest entries at 50, so a missing decision is not a withdrawn one.
    return Document(
        f"role:{role}",
        "context.json",
        fields,
        {"files": files, "extra": found},
        notes,
        stamp or None,
        ("decision", "failure", "fact"),
    )


def write(memory: RoleMemory, state: Record, project: str) -> Json:
    return {"version": 1, "role": memory.role, "project": project, **plain(memory), **state.entries("extra")}


def close_answered(workspace: Workspace) -> None:
    """Every role's file names its last handoff. One whose receiver has since passed the work on no longer waits."""
    waiting = [note for note in waiting_handoffs(workspace) if note.branch is None and note.task is None]
    answered = (
        n
        for n in waiting
        if any(later.role == n.to and epoch(later.created_at) > epoch(n.created_at) for later in waiting)
    )
    workspace.append(*(resolution(note.id, "answered by a later handoff") for note in answered), bookkeeping=True)
