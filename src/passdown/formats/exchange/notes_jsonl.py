"""Notes as JSON lines: `text`, and optionally `kind`, `why`, `created_at`, `files` and more."""

from collections.abc import Iterable, Iterator
from functools import lru_cache

from passdown.base.dates import read_time
from passdown.base.errors import InvalidInput
from passdown.base.files import encoding_of, read_json
from passdown.base.strings import field_name
from passdown.base.values import Json, as_text
from passdown.formats.document import located, new_note, task_id_from
from passdown.memory.note import OPEN, Note, fingerprint, from_view, kind_name, mark
from passdown.memory.notes.staleness import Tree
from passdown.memory.record import Delta
from passdown.memory.trigger import checked, trigger_of
from passdown.memory.workspace import Workspace, role_name
from passdown.store import notes as view
from passdown.store.event import Draft

MAX_LINE = 64 << 20
_BATCH = 2000
_KEYS = frozenset(Note._fields)


def lines(path: str) -> Iterator[tuple[int, str]]:
    """A large file's lines that are not blank, with their numbers."""
    with open(path, "rb") as raw:
        encoding = encoding_of(raw.read(4))
    with open(path, encoding=encoding, errors="surrogateescape" if encoding == "utf-8-sig" else "replace") as file:
        for number, line in enumerate(iter(lambda: file.readline(MAX_LINE), ""), 1):
            if len(line) >= MAX_LINE:
                raise InvalidInput(f"{path}, line {number}: longer than the limit of {MAX_LINE >> 20} MB")
            try:
                line.encode()
            except UnicodeError as error:
                raise InvalidInput(f"{path}, line {number}: not UTF-8; save the file as UTF-8") from error
            if line := line.strip(" \t\n\x1a\ufeff\xa0"):
                yield number, line


def _note(workspace: Workspace, given: object) -> Note:
    if not isinstance(given, dict):
        raise InvalidInput("a note must be a JSON object with `text`")
    found: Json = given if given.keys() <= _KEYS else {_key(key): value for key, value in given.items()}
    if "text" not in found:
        raise InvalidInput("the note has no `text`")
    if not isinstance(files := found.get("files") or (), str | list | tuple):
        raise InvalidInput("`files` must be a list of paths")
    created, role, to, task, origin = map(found.get, ("created_at", "role", "to", "task", "id"))
    return Note(
        "",
        kind_name(found.get("kind") or "fact"),
        workspace.accept.text(found["text"], "`text`"),
        why=workspace.accept.optional(found.get("why"), "`why`"),
        task=task_id_from(str(task)) if task else None,
        role=role_name(role) if role else None,
        files=workspace.accept.texts(files, "`files`") if files else (),
        status=OPEN if as_text(found.get("status")).lower() not in ("resolved", "superseded") else "resolved",
        created_at=read_time(created) if created else "",
        to=role_name(to) if to else None,
        author=workspace.accept.optional(as_text(found.get("author")).strip()[:256], "`author`"),
        pinned=found.get("pinned") is True,
        resolution=workspace.accept.optional(found.get("resolution"), "`resolution`"),
        command=workspace.accept.optional(found.get("command"), "`command`"),
        trigger=(trigger := trigger_of(found.get("trigger"))) and checked(trigger),
        origin=workspace.accept.masked(str(origin)[:256], "`id`") if origin is not None else None,
    )


_key = lru_cache(256)(field_name)


def take_in(workspace: Workspace, path: str, entries: Iterable[tuple[int, object]] | None = None) -> int:
    """Returns how many events it took. Call it inside a write."""
    log, tree, added = workspace.log, Tree(workspace.project.root), 0
    forgotten = log.marks()
    batch: dict[str, Draft] = {}
    for number, given in entries or ((number, read_json(line, path, number)) for number, line in lines(path)):
        try:
            note = _note(workspace, given)
        except InvalidInput as error:
            raise located(path, number, error) from error
        if (identity := fingerprint(note)) in batch or len(batch) >= _BATCH:
            workspace.append(*batch.values(), bookkeeping=True)
            batch.clear()
        if forgotten and mark(note.text) in forgotten:
            continue
        held = view.alike(log.db, identity)
        if draft := _amendment(workspace, from_view(held[-1][2]), note) if held else new_note(note, identity, tree):
            batch[identity] = draft
            added += 1
    workspace.append(*batch.values(), bookkeeping=True)
    return added


def _amendment(workspace: Workspace, held: Note, note: Note) -> Draft | None:
    """A reason that the note has never had is an edit; one that it once had is a stale copy. So is a trigger."""
    if note.why in (None, held.why) and note.trigger in (None, held.trigger) and set(note.files) <= set(held.files):
        return None
    subject = f"note:{held.id}"
    delta = Delta(workspace.state(subject))
    past = [(event.data or {}).get(part, {}) for event in workspace.log.events_of(subject) for part in ("init", "set")]
    for name, value in (("why", note.why), ("trigger", note.trigger and note.trigger.to_json())):
        if value and all(fields.get(name) != value for fields in past):
            delta.set(name, value)
    delta.add("files", note.files)
    return Draft("note.changed", subject, delta.data) if delta.data else None
