"""Keeps the notes that came from one instruction file in step with it.

A note's id comes from its words, so every file and clone that holds a rule means the same note. Its `sources` say which
files hold it, and for which of the project's files each does.
"""

import os
from collections.abc import Sequence
from contextlib import nullcontext
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

from passdown.base.errors import InvalidInput
from passdown.base.strings import count
from passdown.base.values import as_dict, as_list, as_text, key_of
from passdown.memory.note import (
    INSTRUCTIONS,
    LEFT_ITS_FILE,
    OPEN,
    Kind,
    Note,
    fingerprint,
    from_view,
    is_from_instructions,
    mark,
)
from passdown.memory.notes.staleness import Tree
from passdown.memory.notes.writing import creation
from passdown.memory.record import Delta
from passdown.memory.workspace import Workspace
from passdown.search.duplicates import rule_key
from passdown.store import notes as view
from passdown.store.event import Draft
from passdown.text import words

if TYPE_CHECKING:
    from passdown.harnesses.instructions.rules import Rule

_SOURCES = "sources"
_LASTING: tuple[Kind, ...] = ("constraint", "fact", "lesson", "decision")
_PAIRS = 250_000  # beyond as many, edited rules count as removed and added


class Source(NamedTuple):
    key: str
    name: str


class Found(NamedTuple):
    rule: "Rule"
    created_at: str
    author: str


class _Held(NamedTuple):
    """What a note keeps of one file. `core` recognises the rule below another heading."""

    name: str
    files: list[str]
    core: str


def _held(value: object) -> _Held:
    given = as_dict(value)
    return _Held(as_text(given.get("name")), [*map(as_text, as_list(given.get("files")))], as_text(given.get("core")))


def _was_closed_here(note: Note) -> bool:
    return not note.is_open and note.resolution != LEFT_ITS_FILE


class RuleNotes:
    def __init__(self, workspace: Workspace, source: Source) -> None:
        self._workspace, self._source = workspace, source
        self._tree, self._events = Tree(workspace.project.root), 0

    @cached_property
    def held(self) -> dict[str, tuple[Note, _Held]]:
        """By id, the notes that the file held when it was last imported."""
        notes = (from_view(row[2]) for row in view.holding(self._workspace.log.db, self._source.name))
        entries = (
            (note, self._workspace.state(f"note:{note.id}").entry(_SOURCES, self._source.key))
            for note in notes
            if is_from_instructions(note)
        )
        return {note.id: (note, _held(entry.value)) for note, entry in entries if entry}

    def follow(self, found: Sequence[Found], files: Sequence[str]) -> int:
        """Returns how many events it took. Call it inside a write."""
        log, held = self._workspace.log, self.held
        now = {id: (each, note) for each in found[::-1] for id, note in [self._note_of(each.rule.text)]}
        gone = [pair for id, pair in held.items() if id not in now]
        closed, forgotten = {was.core for note, was in gone if _was_closed_here(note)}, log.marks()
        arrived = []
        for id, (each, note) in now.items():
            rule = each.rule
            if log.is_forgotten(f"note:{id}") or not forgotten.isdisjoint((mark(rule.text), mark(rule.core))):
                continue
            entry = _Held(self._source.name, [*files], rule_key(rule.core))
            if note is None and (entry.core in closed or self._is_recorded(rule, files)):
                continue
            self._keep(note, id, entry) if note else self._add(each, id, entry)
            arrived += [id] * (id not in held)
        ended = [note for note, _ in gone if not _was_closed_here(note) and self._release(note)]
        if removed := len(ended) - self._pair(ended, arrived):
            self._workspace.tell(f"resolved {count(removed, 'note')} that {self._source.name} no longer holds")
        return self._events

    def _get(self, id: str) -> Note | None:
        return from_view(row[2]) if (row := view.get(self._workspace.log.db, id)) else None

    def _note_of(self, text: str) -> tuple[str, Note | None]:
        """A rule that an edit replaced and another brought back is a new note: what is superseded stays so."""
        id = rule_key(text)
        while (note := self._get(id)) and note.superseded_by and note.resolution == LEFT_ITS_FILE:
            id = key_of(id, "again")
        return id, note

    def _is_recorded(self, rule: "Rule", files: Sequence[str]) -> bool:
        """By hand, or as a lesson that was promoted to the file, where it stands below the last heading."""
        alike = [Note("", kind, text) for kind in _LASTING for text in {rule.text, rule.core}]
        notes = (from_view(row[2]) for each in alike for row in view.alike(self._workspace.log.db, fingerprint(each)))
        return any(
            not is_from_instructions(note) and (not note.files or (files and set(files) <= set(note.files)))
            for note in notes
        )

    def _append(self, draft: Draft) -> None:
        self._workspace.append(draft, bookkeeping=True)
        self._events += bool(draft.data)

    def _add(self, found: Found, id: str, entry: _Held) -> None:
        note = Note(id, found.rule.kind, found.rule.text, files=entry.files, author=found.author)
        data = creation(note._replace(origin=INSTRUCTIONS + entry.name, anchors=self._tree.anchors(note)))
        data.setdefault("put", {})[_SOURCES] = {self._source.key: entry._asdict()}
        self._append(
            Draft("note.added", f"note:{id}", data, found.created_at, key_of(id, self._source.key, entry.files))
        )

    def _sourced(self, id: str, entry: _Held | None) -> tuple[Delta, bool]:
        """The change that makes this file hold the note, or not, and whether any file still does."""
        delta = Delta(self._workspace.state(f"note:{id}"))
        before = {key: _held(value) for key, value in delta.state.entries(_SOURCES).items()}
        after = {key: each for key, each in (before | {self._source.key: entry}).items() if each}
        if entry:
            delta.put(_SOURCES, self._source.key, entry._asdict())
        else:
            delta.drop(_SOURCES, self._source.key)
        if after:
            delta.set("origin", INSTRUCTIONS + ", ".join(sorted({each.name for each in after.values()})))
        if after and (after != before or len(after) > 1):  # else its files may have been corrected here
            everywhere = not all(each.files for each in after.values())
            files = [] if everywhere else [path for each in after.values() for path in each.files]
            delta.replace("files", files)
            if anchors := delta.state.fields.get("anchors"):
                delta.set("anchors", {path: names for path, names in anchors.items() if path in files})
        return delta, bool(after)

    def _keep(self, note: Note, id: str, entry: _Held) -> None:
        delta, _ = self._sourced(id, entry)
        if back := note.status == "resolved" and note.resolution == LEFT_ITS_FILE:
            delta.set("status", OPEN)
            delta.set("resolution", None)
        self._append(Draft("note.reopened" if back else "note.changed", f"note:{id}", delta.data))

    def _release(self, note: Note) -> bool:
        """Whether that ended it."""
        delta, is_held = self._sourced(note.id, None)
        if ends := note.is_open and not is_held:
            delta.set("status", "resolved")
            delta.set("resolution", LEFT_ITS_FILE)
        self._append(Draft("note.resolved" if ends else "note.changed", f"note:{note.id}", delta.data))
        return ends

    def _pair(self, ended: Sequence[Note], arrived: Sequence[str]) -> int:
        """Lets each new rule supersede the ended one that it is an edit of. Returns how many did."""
        if not ended or len(ended) * len(arrived) > _PAIRS:
            return 0
        old = {note.id: note for note in ended}
        new = {note.id: words.stems(note.text) for note in map(self._get, arrived) if note and note.is_open}
        likeness = [
            (len(before & after) / max(len(before | after), 1), note.id, id)
            for note in ended
            for before in [words.stems(note.text)]
            for id, after in new.items()
        ]
        for _, was, id in sorted((each for each in likeness if each[0] >= 0.4), reverse=True):
            if was in old and id in new:
                del new[id]
                self._supersede(old.pop(was), id)
        return len(ended) - len(old)

    def _supersede(self, old: Note, id: str) -> None:
        heir, replaced = (Delta(self._workspace.state(f"note:{each}")) for each in (id, old.id))
        heir.add("supersedes", [old.id])
        if old.pinned:
            heir.set("pinned", True)
        replaced.add("superseded_by", [id])
        self._append(Draft("note.changed", f"note:{id}", heir.data))
        self._append(Draft("note.superseded", f"note:{old.id}", replaced.data))


def imported(workspace: Workspace) -> list[Note]:
    """The open notes that came from instruction files, but for those that someone has since made their own."""
    notes = (from_view(row[2]) for row in view.holding(workspace.current.db, INSTRUCTIONS))
    found = [
        note for note in notes if is_from_instructions(note) and note.is_open and not (note.pinned or note.confirmed_at)
    ]
    armed = view.of_rules(workspace.log.db, (note.id for note in found))
    return [note for note in found if note.id not in armed]


def from_files(workspace: Workspace, notes: Sequence[Note], paths: Sequence[str]) -> list[Note]:
    from passdown.harnesses.instructions.loading import name_of

    chosen = []
    for path in paths:
        name = name_of(workspace.project, os.path.realpath(path))
        sources = {note.id: (note.origin or "").removeprefix(INSTRUCTIONS).split(", ") for note in notes}
        own = [
            note
            for note in notes
            if any(name in (".", each) or each.startswith(f"{name}/") for each in sources[note.id])
        ]
        if not own:
            raise InvalidInput(
                f"no open note came from {name} as an instruction file; only such an import can be undone"
            )
        chosen += own
    return list({note.id: note for note in chosen}.values())


def withdraw(workspace: Workspace, notes: Sequence[Note]) -> None:
    """As if their files no longer held them, so that importing those again brings them back."""
    with workspace.write() if notes else nullcontext():
        for note in notes:
            delta = Delta(workspace.state(f"note:{note.id}"))
            for key in [*delta.state.entries(_SOURCES)]:
                delta.drop(_SOURCES, key)
            delta.set("status", "resolved")
            delta.set("resolution", LEFT_ITS_FILE)
            workspace.append(Draft("note.resolved", f"note:{note.id}", delta.data), bookkeeping=True)
