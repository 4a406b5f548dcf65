"""Writes folded records into the store's views."""

import json
from collections.abc import Callable, Sequence

from passdown.base.clock import epoch
from passdown.base.values import encode, key_of
from passdown.memory import note, record
from passdown.memory.record import Record
from passdown.memory.succession import is_astray
from passdown.store import index
from passdown.store import notes as note_view
from passdown.store import tasks as task_view
from passdown.store.event import Event
from passdown.store.log import UNREPAIRED, Log

Spell = Callable[[str], str]  # a text as the word index takes it


def project(log: Log, subject: str, new: Sequence[Event], first: bool, spell: Spell) -> None:
    kind, _, name = subject.partition(":")
    if not new and log.is_forgotten(subject):
        log.set(UNREPAIRED, 1)
    if kind == "note":
        events = new if first else log.events_of(subject)
        _note(log, name, found := note.from_state(name, record.fold(events)), events[0].clock, first, spell)
        if found and (found.task or found.superseded_by) and is_astray(log, found):
            log.set(UNREPAIRED, 1)
    elif kind in ("task", "role"):
        kept = task_view.state_of(log.db, subject)
        if new and kept and new[0].clock > kept[0]:
            events, state = new, record.fold(new, Record.from_json(json.loads(kept[1])))
        else:
            events = new if first else log.events_of(subject)
            state = record.fold(events)
        task_view.put_state(
            log.db, subject, events[-1].clock, None if log.is_forgotten(subject) else encode(state.to_json())
        )
        if kind == "task":
            _task(log, name, state, events[-1].clock, spell)


def _searchable(found: note.Note) -> str:
    return "\n".join([found.text, found.why or "", *found.files])


def _note(log: Log, note_id: str, found: note.Note | None, clock: int, first: bool, spell: Spell) -> None:
    n, indexed = None, None
    if not first and (kept := note_view.get(log.db, note_id)):
        n, old = kept[0], note.from_view(kept[2])
        note_view.remove(log.db, n, note.paths_of(old))
        indexed = _searchable(old)
        if found is None or _searchable(found) != indexed:
            index.remove(log.db, n)
    if found is None:
        return
    flags = note_view.PINNED * found.pinned | note_view.ON_COMMAND * bool(found.command)
    at = epoch(found.created_at)
    row = note_view.NoteRow(
        note_id,
        note.fingerprint(found),
        found.kind,
        found.status,
        found.task,
        found.role,
        flags,
        at,
        clock,
        note.to_view(found),
    )
    n = note_view.put(log.db, n, row, note.paths_of(found))
    if (text := _searchable(found)) != indexed:
        index.put(log.db, n, spell(text))


def _task(log: Log, task_id: str, state: Record, clock: int, spell: Spell) -> None:
    from passdown.memory import task

    found = task.from_state(task_id, state)
    if found is None:
        task_view.put(log.db, task_id, None)
        index.remove_documents(log.db, task_id)
        return
    claim = state.claim
    row = task_view.TaskRow(
        task_id,
        found.feature,
        found.status,
        found.parent,
        encode(found.branches),
        claim.holder if claim else None,
        claim.until if claim else None,
        " ".join(state.lost) or None,
        found.workflow is not None,
        epoch(found.updated_at),
        clock,
    )
    task_view.put(log.db, task_id, row)
    text = task.text_of(found)
    if not index.has_document(log.db, task_id, "", digest := key_of(text)):
        index.put_document(log.db, task_id, "", digest, spell(text))
