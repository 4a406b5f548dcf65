"""Notes that someone should look at again."""

import time
from collections.abc import Sequence
from typing import Literal, NamedTuple

from passdown.base.clock import DAY, epoch
from passdown.memory.note import Note, from_view
from passdown.memory.staleness import Tree
from passdown.memory.workspace import Workspace
from passdown.search import words
from passdown.store import notes as view

_PASSING_KINDS = ("failure", "risk", "handoff")  # these are meant to end; a decision may stand for years
_LONG_OPEN = 30 * DAY


class Concern(NamedTuple):
    """`other` is the note to merge it with."""

    id: str
    reason: Literal["stale", "conflict", "duplicate", "long_open", "crowded"]
    detail: str
    note: Note
    other: str | None = None


def review(workspace: Workspace, limit: int, unshown_pins: Sequence[Note]) -> list[Concern]:
    """Up to `limit` concerns of each sort."""
    db, tree = workspace.current.db, Tree(workspace.project.root)
    anchored = (from_view(row[2]) for row in view.with_files(db))
    stale = [Concern(note.id, "stale", why, note) for note in anchored if (why := tree.staleness(note))]
    newest = [from_view(row[2]) for row in view.select(db, view.filters(open_only=True), None, 0)]
    old, before = [], time.time() - _LONG_OPEN
    for kind in _PASSING_KINDS:
        for note in (from_view(row[2]) for row in view.open_before(db, kind, before)):
            if not note.pinned and (since := epoch(note.confirmed_at or note.updated_at)) < before:
                old.append(Concern(note.id, "long_open", f"open for {(time.time() - since) / DAY:.0f} days", note))
    crowded = [Concern(note.id, "crowded", "pinned, but no longer fits in a brief", note) for note in unshown_pins]
    return [*crowded[:limit], *stale[:limit], *_conflicts(newest)[:limit], *_duplicates(newest)[:limit], *old[:limit]]


def _conflicts(notes: list[Note]) -> list[Concern]:
    first: dict[str, Note] = {}
    return [
        Concern(note.id, "conflict", f"it and {other.short_id} both replace {replaced[:8]}", note, other.id)
        for note in notes
        for replaced in note.supersedes
        if (other := first.setdefault(replaced, note)) is not note
    ]


def _duplicates(notes: list[Note]) -> list[Concern]:
    """Only where the words surely say the same. A merge keeps the reasons and files of both."""
    first: dict[object, Note] = {}
    return [
        Concern(note.id, "duplicate", f"says the same as {newer.short_id}", note, newer.id)
        for note in notes
        if (newer := first.setdefault((note.kind, note.task, note.to, note.command, words.wording(note.text)), note))
        is not note
    ]
