"""Role memory and handoffs: the notes that carry a role, and the little that a role keeps besides."""

from __future__ import annotations

import builtins
from collections.abc import Iterable
from contextlib import suppress
from typing import NamedTuple

from passdown.base.errors import StoreError
from passdown.memory import lookup
from passdown.memory.branches import Branches
from passdown.memory.claims import Claims
from passdown.memory.note import Kind, Note
from passdown.memory.notes.team import waiting_handoffs
from passdown.memory.notes.writing import Notes, resolution
from passdown.memory.record import Delta
from passdown.memory.workspace import Workspace, role_name
from passdown.store import notes as note_view
from passdown.store import tasks as task_view
from passdown.store.event import Draft

# A role's lists, and the kind of note that each holds.
LISTS: dict[str, Kind] = {
    "previous_decisions": "decision",
    "ng_history": "failure",
    "confirmed_scope": "scope",
    "excluded_scope": "exclusion",
}
_OTHERS = ("active_files", "handoff_to", "raw_entries")
REPLACED = ("scope", "exclusion")


class RoleMemory(NamedTuple):
    role: str
    last_updated: str | None
    previous_decisions: list[str]
    ng_history: list[str]
    confirmed_scope: list[str]
    excluded_scope: list[str]
    active_files: list[str]
    handoff_to: str
    raw_entries: list[str]


class Roles:
    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self._notes = Notes(workspace)

    def save(
        self,
        role: str,
        *,
        previous_decisions: Iterable[str] | None = None,
        ng_history: Iterable[str] | None = None,
        confirmed_scope: Iterable[str] | None = None,
        excluded_scope: Iterable[str] | None = None,
        active_files: Iterable[str] | None = None,
        handoff_to: str | None = None,
        raw: str | None = None,
    ) -> RoleMemory:
        """Decisions, failures and `raw` append. Scope, files and the handoff replace; None leaves them alone."""
        workspace, role = self._workspace, role_name(role)
        given = dict(zip(LISTS, (previous_decisions, ng_history, confirmed_scope, excluded_scope), strict=True))
        with workspace.write():
            for name, kind in LISTS.items():
                texts = workspace.accept.texts(given[name], f"an entry of {name}")
                task = "" if kind in REPLACED else None
                kept = {self._notes.add(kind, text, role=role, task=task).id for text in texts}
                if kind in REPLACED and given[name] is not None:
                    self._close([n for n in self._notes.list(kind=kind, role=role) if n.id not in kept], "replaced")
            delta = Delta(workspace.state(f"role:{role}"))
            if active_files is not None:
                delta.replace("files", workspace.accept.paths(active_files))
            if handoff_to:
                waiting = [n for n in self._waiting() if n.role == role and n.to == role_name(handoff_to)]
                if raw or not waiting:
                    self.handoff(role, handoff_to, raw or bare_handoff(role))
            else:
                if raw:
                    self._notes.add("fact", raw, role=role)
                if handoff_to is not None:
                    delta.set("handoff_to", None)
                    self._close([n for n in self._waiting() if n.role == role], "withdrawn")
            workspace.append(Draft("role.changed", f"role:{role}", delta.data))
            saved = self.load(role)
        if handoff_to or workspace.caller().role is None:
            self._seat(role)
        return saved

    def _close(self, notes: Iterable[Note], why: str) -> None:
        self._workspace.append(*(resolution(note.id, why) for note in notes), bookkeeping=True)

    def _waiting(self) -> builtins.list[Note]:
        return waiting_handoffs(self._workspace)

    def handoff(self, from_role: str | None, to_role: str | None, text: str, *, task: str | None = None) -> Note:
        """Pass work on. It answers the handoff that waited for the sender, and replaces the sender's last one.

        The sender defaults to the caller's role, if it has one. With no receiver it is for whoever comes next.
        """
        workspace = self._workspace
        sender = workspace.caller().role if from_role is None else role_name(from_role)
        receiver = None if to_role is None else role_name(to_role)
        Branches(workspace).look()  # a merge so far must not end this handoff too
        with workspace.write():
            earlier = [note for note in self._waiting() if self._is_followed(note, sender)]
            task = lookup.task_id(workspace.log, task) if task else Claims(workspace).workset().in_hand
            if task is None and len(tasks := {note.task for note in earlier}) == 1:
                task = tasks.pop()
            note = self._notes.add("handoff", text, role=sender or "", to=receiver, task=task or "")
            ended = [old for old in earlier if old.id != note.id and old.task in (task, None)]
            self._close([old for old in ended if old.to == sender], f"answered by {note.short_id}")
            self._close([old for old in ended if old.to != sender], f"replaced by {note.short_id}")
            if sender:
                delta = Delta(workspace.state(f"role:{sender}"))
                delta.set("handoff_to", receiver)
                workspace.append(Draft("role.changed", f"role:{sender}", delta.data), bookkeeping=True)
        self._seat(sender)  # lest it later adopt its own handoff
        with suppress(StoreError):
            workspace.trail.show(workspace.caller().key, [note.id])
        return note

    def _is_followed(self, note: Note, sender: str | None) -> bool:
        """One for anybody is not ended by a parallel agent that has never seen it."""
        if sender and sender in (note.to, note.role):
            return True
        caller, trail = self._workspace.caller(), self._workspace.trail
        return note.to is None and (trail.get(caller.key).began is None or note.id in trail.shown(caller.key))

    def _seat(self, role: str | None) -> None:
        """The conversation keeps the role through compaction and resuming."""
        workspace, caller = self._workspace, self._workspace.caller()
        if role and (caller.harness or workspace.trail.get(caller.key).harness):
            with suppress(StoreError), workspace.trail.changing(caller.key) as conversation:
                conversation.role = role

    def load(self, role: str, *, raw_entries: int | None = 5) -> RoleMemory:
        """Any role's memory, oldest first, with its last five raw entries, or with None all."""
        role = role_name(role)
        notes = [note for note in self._notes.list(role=role, all=True)[::-1] if _is_remembered(note)]
        state = self._workspace.state(f"role:{role}")
        raw = list(dict.fromkeys(note.text for note in notes if note.kind in ("fact", "handoff")))
        raw = [text for text in raw if text != bare_handoff(role)]
        lists = {name: [n.text for n in notes if n.kind == kind] for name, kind in LISTS.items()}
        return RoleMemory(
            role=role,
            last_updated=max([state.updated_at, *(note.updated_at for note in notes)]) or None,
            active_files=state.values("files"),
            handoff_to=state.fields.get("handoff_to") or "",
            raw_entries=raw if raw_entries is None else raw[-raw_entries:],
            **lists,
        )

    def clear(self, role: str) -> int:
        """Empty a role's memory, and return how many notes it held. The history keeps them."""
        workspace, role = self._workspace, role_name(role)
        with workspace.write():
            notes = [note for note in self._notes.list(role=role, all=True) if _is_remembered(note)]
            delta = Delta(workspace.state(f"role:{role}"))
            delta.replace("files", [])
            delta.set("handoff_to", None)
            workspace.append(
                *(resolution(note.id, _CLEARED) for note in notes), Draft("role.changed", f"role:{role}", delta.data)
            )
        return len(notes)

    def list(self) -> builtins.list[RoleMemory]:
        db = self._workspace.current.db
        names = {*note_view.by_role(db), *task_view.role_names(db)}
        loaded = (self.load(name) for name in sorted(names))
        return [memory for memory in loaded if any(getattr(memory, name) for name in (*LISTS, *_OTHERS))]


def bare_handoff(role: str) -> str:
    return f"The {role} passes the work to you."


_CLEARED = "the role's memory was cleared"


def _is_remembered(note: Note) -> bool:
    """A handoff that was answered is no longer waiting, but it is still one of its writer's raw entries."""
    return note.is_open or (note.kind == "handoff" and note.resolution != _CLEARED)
