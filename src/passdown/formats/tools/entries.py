"""How an entry of another tool's memory becomes a note, and how the note follows it from one import to the next.

The notes of one entry are a chain whose ids come from its origin and their place in the chain. So every clone gives
them the same ids, and a forgotten one is still known by its id.
"""

import json
import os
from collections import Counter
from collections.abc import Collection, Iterable
from itertools import count as counting
from typing import NamedTuple, cast

from passdown.base.errors import InvalidInput
from passdown.base.secrets import mask
from passdown.base.strings import count
from passdown.base.values import Json, as_dict, encode, key_of
from passdown.formats.document import new_note
from passdown.memory.note import EVERYDAY, Kind, Note, fingerprint, from_view, kind_word, mark
from passdown.memory.notes.staleness import Tree
from passdown.memory.notes.writing import resolution
from passdown.memory.record import Delta
from passdown.memory.workspace import Workspace
from passdown.store import notes as view
from passdown.store.event import Draft

SOURCE = "source"  # the note's field for all else that its entry held
_BATCH, _EDITIONS = 2000, 50


class Entry(NamedTuple):
    """`at` and `revision` order its versions. With no `note` it holds no longer, and `gone` says why.

    An edit is a change of `content`, the tool's own words: the note may differ from one work tree to another.
    """

    origin: str
    note: Note | None
    fields: Json = {}
    content: str = ""
    at: float = 0
    revision: int = 0
    gone: str = "deleted"
    edited_at: str = ""

    @property
    def order(self) -> tuple[float, bool, int]:
        return self.at, self.note is None, self.revision


class _Source(NamedTuple):
    """What a note keeps of its entry. `ended` is set once the tool has withdrawn it."""

    at: float = 0
    revision: int = 0
    digest: str = ""
    ended: bool = False
    fields: Json = {}


def kind_for(word: str) -> Kind:
    """These tools never close an entry, so none becomes an open failure, a handoff, or a ban on edits."""
    kind = EVERYDAY.get(word := kind_word(word), word)
    if kind in ("failure", "bugfix", "bug_fix", "fix", "pattern"):
        return "lesson"
    return cast(Kind, kind) if kind in ("constraint", "decision", "risk", "lesson") else "fact"


class LeftOut(Counter[tuple[str, str]]):
    """How many of each thing were not taken, by its noun and the reason."""

    def tell(self, workspace: Workspace, path: str) -> None:
        for (noun, why), number in self.items():
            if number:
                workspace.tell(f"{os.path.basename(path)}: left out {count(number, noun)} {why}")


class Importer:
    """Takes in one file's entries. Use it inside a write."""

    def __init__(self, workspace: Workspace, tool: str, path: str) -> None:
        self._workspace, self._log, self._tool, self._path = workspace, workspace.log, tool, path
        self._tree, self._forgotten = Tree(workspace.project.root), workspace.log.marks()
        self._added: set[tuple[str, str | None]] = set()
        self.left_out = LeftOut()

    def take(self, entries: Iterable[Entry]) -> int:
        """Returns how many events it took, and tells what was left out."""
        latest: dict[str, Entry] = {}
        for entry in entries:
            if entry.origin not in latest or entry.order > latest[entry.origin].order:
                latest[entry.origin] = entry
        drafts = [draft for entry in latest.values() for draft in self._drafts(entry)]
        for start in range(0, len(drafts), _BATCH):
            self._workspace.append(*drafts[start : start + _BATCH], bookkeeping=True)
        self.left_out.tell(self._workspace, self._path)
        return len(drafts)

    def deleted(
        self, origins: Collection[str], age: float, *, is_exact: bool, besides: Iterable[str] = ()
    ) -> list[Entry]:
        """For a file that is a whole memory: what it held when this clone last imported it, and holds no longer.

        `age` grows as the file is written. Unless it is exact, an old copy that is put back may look new, and is
        known only by having been imported before. `besides` are in the file, but are not being imported.
        """
        name = f"imported:{key_of(self._workspace.project.relative(self._path))}"
        last = json.loads(self._log.get(name) or "{}")
        keys, editions = [key_of(origin) for origin in origins], last.get("editions", [])
        before, edition = set(last.get("keys", ())), key_of(sorted(keys))
        missing = before.difference(keys, map(key_of, besides))
        if age < last.get("age", age) or (not is_exact and edition in editions[:-1]):
            self._keep(missing, "looks like an older copy")
            return []
        editions = [*(old for old in editions if old != edition), edition][-_EDITIONS:]
        self._log.set(name, encode({"age": age, "keys": keys, "editions": editions}))
        if len(missing) == len(before) > 1:
            self._keep(missing, "shares nothing with the file that was imported from there")
            return []
        held = (chain[-1] for key in sorted(missing) if (chain := self._chain(key)))
        return [Entry(note.origin or "", None, at=self._source(note).at) for note in held if note and note.is_open]

    def _keep(self, missing: Collection[str], why: str) -> None:
        if missing:
            self._workspace.tell(f"{self._path} {why}, so what it lacks ({count(len(missing), 'note')}) is kept")

    def _chain(self, key: str) -> list[Note | None]:
        """An entry's notes, the oldest first. None stands for one that was forgotten."""
        chain: list[Note | None] = []
        for place in counting():
            id = key_of("import", _identity(key, place))
            if not (found := view.get(self._log.db, id)) and not self._log.is_forgotten(f"note:{id}"):
                break
            chain.append(from_view(found[2]) if found else None)
        return chain

    def _source(self, note: Note) -> _Source:
        kept = as_dict(self._workspace.state(f"note:{note.id}").fields.get(SOURCE))
        return _Source(**{name: kept[name] for name in _Source._fields if name in kept})

    def _skip(self, why: str) -> list[Draft]:
        self.left_out["note", why] += 1
        return []

    def _drafts(self, entry: Entry) -> list[Draft]:
        origin = self._workspace.accept.masked(entry.origin, self._path)
        chain = self._chain(key := key_of(entry.origin))
        held = chain[-1] if chain else None
        if entry.note is None:
            return self._withdrawal(entry, key, held)
        if not entry.note.text.strip():
            return self._skip("with no text")
        note, source = self._accepted(entry.note._replace(origin=origin), entry)
        if (chain and held is None) or mark(note.text) in self._forgotten:
            return self._skip("forgotten here")
        if held is None:
            return self._first(note, source, key)
        was = self._source(held)
        is_newer = source.at > was.at if was.ended else (source.at, source.revision) > (was.at, was.revision)
        if was.ended and not is_newer:
            return self._skip(f"withdrawn in {self._tool} since")
        if source.digest == was.digest and not was.ended:
            change = {"set": {SOURCE: source._asdict()}}
            return [Draft("note.changed", f"note:{held.id}", change)] if is_newer else []
        if not is_newer and (
            (source.at, source.revision) < (was.at, was.revision)
            or any(self._source(old).digest == source.digest for old in chain if old)
        ):
            return self._skip("of which a later version is here")
        if held.superseded_by or not (held.is_open or was.ended):
            return self._skip(f"edited in {self._tool}, but resolved or replaced here")
        note = note._replace(
            supersedes=[held.id], pinned=note.pinned or held.pinned, created_at=entry.edited_at or note.created_at
        )
        added, delta = self._addition(note, source, _identity(key, len(chain))), Delta()
        delta.add("superseded_by", [added.subject.removeprefix("note:")])
        return [added, Draft("note.superseded", f"note:{held.id}", delta.data, key=key_of("replaced", held.id))]

    def _accepted(self, note: Note, entry: Entry) -> tuple[Note, _Source]:
        accept = self._workspace.accept
        try:
            note = note._replace(
                text=accept.text(note.text, "a note's text"),
                why=accept.optional(note.why, "a note's reason"),
                files=accept.texts(note.files, "a file's path"),
                author=accept.text((note.author or self._tool)[:256], "the author"),
            )
        except InvalidInput as error:
            raise InvalidInput(f"{self._path}, entry {str(note.origin)[:80]!r}: {error}") from error
        fields = {name: value for name, value in entry.fields.items() if value is not None}
        digest = mark(mask(entry.content)[0])
        return note, _Source(entry.at, entry.revision, digest, fields=accept.masked(fields, self._path))

    def _first(self, note: Note, source: _Source, key: str) -> list[Draft]:
        if (withdrawn := self._log.get(f"withdrawn:{key}")) and float(withdrawn) >= source.at:
            return self._skip(f"withdrawn in {self._tool} since")
        said = (fingerprint(note), note.why)
        alike = (from_view(row[2]) for row in view.alike(self._log.db, said[0]))
        if said in self._added or any(note.why in (None, other.why) for other in alike):
            return self._skip("already here in the same words")
        self._added.add(said)
        return [self._addition(note, source, _identity(key, 0))]

    def _addition(self, note: Note, source: _Source, identity: str) -> Draft:
        draft = new_note(note, identity, self._tree)
        as_dict(draft.data)["init"][SOURCE] = source._asdict()
        return draft

    def _withdrawal(self, entry: Entry, key: str, held: Note | None) -> list[Draft]:
        why = f"{entry.gone} in {self._tool}"
        if held is None:  # files come in any order, and the one that adds it may be next
            name = f"withdrawn:{key}"
            self._log.set(name, max(entry.at, float(self._log.get(name) or 0)))
            return self._skip(why)
        if not held.is_open or (was := self._source(held)).ended or entry.at < was.at:
            return []
        draft = resolution(held.id, why)
        as_dict(draft.data)["set"][SOURCE] = was._replace(at=entry.at, ended=True)._asdict()
        return [draft._replace(key=key_of("withdrawn", held.id))]


def _identity(key: str, place: int) -> str:
    return f"entry:{key}:{place}"
