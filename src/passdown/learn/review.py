"""Notes that someone should look at again."""

import time
from collections import defaultdict
from typing import Literal, NamedTuple

from passdown.base.clock import DAY, epoch
from passdown.memory.note import Note, from_view
from passdown.memory.staleness import Tree
from passdown.memory.workspace import Workspace
from passdown.search import words
from passdown.store import notes as view

_PASSING_KINDS = ("failure", "risk", "handoff")  # these are meant to end; a decision may stand for years
_LONG_OPEN = 30 * DAY
_COMPARED = 5000


class Concern(NamedTuple):
    """`other` is the note to merge it with."""

    id: str
    reason: Literal["stale", "conflict", "duplicate", "long_open"]
    detail: str
    note: Note
    other: str | None = None


def review(workspace: Workspace, limit: int) -> list[Concern]:
    """Up to `limit` concerns of each sort. Duplicates are sought among the newest 5,000 open notes."""
    db, tree = workspace.current.db, Tree(workspace.project.root)
    anchored = (from_view(row[2]) for row in view.with_files(db))
    stale = [Concern(note.id, "stale", why, note) for note in anchored if (why := tree.staleness(note))]
    newest = [from_view(row[2]) for row in view.select(db, view.filters(open_only=True), _COMPARED, 0)]
    old, before = [], time.time() - _LONG_OPEN
    for kind in _PASSING_KINDS:
        for note in (from_view(row[2]) for row in view.open_before(db, kind, before, limit * 4)):
            if not note.pinned and (since := epoch(note.confirmed_at or note.updated_at)) < before:
                old.append(Concern(note.id, "long_open", f"open for {(time.time() - since) / DAY:.0f} days", note))
    return [*stale[:limit], *_conflicts(newest)[:limit], *_duplicates(newest)[:limit], *old[:limit]]


def _conflicts(notes: list[Note]) -> list[Concern]:
    first: dict[str, Note] = {}
    return [
        Concern(note.id, "conflict", f"it and {other.short_id} both replace {replaced[:8]}", note, other.id)
        for note in notes
        for replaced in note.supersedes
        if (other := first.setdefault(replaced, note)) is not note
    ]


def _duplicates(notes: list[Note]) -> list[Concern]:
    stems = [words.stems(note.text) for note in notes]
    holders = defaultdict(list)
    for position, own in enumerate(stems):
        for stem in own:
            holders[notes[position].kind, notes[position].task, stem].append(position)
    found, paired = [], set()
    for position, (note, own) in enumerate(zip(notes, stems, strict=True)):
        # A note that repeats this one holds all of its words, so it is enough to look under the rarest.
        rarest: list[int] = min((holders[note.kind, note.task, stem] for stem in own), key=len, default=[])
        twins = (p for p in rarest[:100] if p != position and p not in paired and words.says_the_same(own, stems[p]))
        if position not in paired and (twin := next(twins, None)) is not None:
            newer, older = notes[min(position, twin)], notes[max(position, twin)]
            paired.add(max(position, twin))
            found.append(Concern(older.id, "duplicate", f"says the same as {newer.short_id}", older, newer.id))
    return found
