"""Beads' `issues.jsonl`: issues become tasks, their comments facts on them, and memories facts."""

import os
import time
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress

from passdown.base.clock import epoch, stamp
from passdown.base.dates import read_time
from passdown.base.errors import InvalidInput
from passdown.base.files import read_json
from passdown.base.project import Project
from passdown.base.strings import check_text, count
from passdown.base.values import Json, as_dict, as_list, as_text, encode, key_of
from passdown.formats.document import Document, forget_versions, located, merge, new_note
from passdown.formats.exchange import notes_jsonl
from passdown.formats.tools import beads_issue
from passdown.formats.tools.beads_issue import FORMAT, Others
from passdown.formats.tools.entries import Entry, Importer
from passdown.formats.tools.reading import named
from passdown.formats.tools.tool import Tool
from passdown.memory.note import Note, mark
from passdown.memory.notes.staleness import Tree
from passdown.memory.notes.writing import Notes
from passdown.memory.record import Record
from passdown.memory.task import from_state
from passdown.memory.workspace import Workspace
from passdown.store import tasks as task_view
from passdown.store.event import Draft

_MEMORY = "beads:memory:"
_READ = {
    *("id", "title", "description", "design", "notes", "acceptance_criteria", "status", "priority", "issue_type"),
    *("assignee", "owner", "created_at", "created_by", "updated_at", "closed_at", "close_reason", "defer_until"),
    *("parent", "labels", "dependencies", "comments", "ephemeral", "pinned", "is_template"),
    *("issue_id", "depends_on_id", "type", "text", "author", "key", "value"),
}


def _records(path: str) -> Iterator[tuple[int, str, Json]]:
    for number, line in notes_jsonl.lines(path):
        if not isinstance(found := read_json(line, path, number), dict):
            raise InvalidInput(f"{path}, line {number}: an issue must be a JSON object")
        record = named(found, _READ)
        for name in ("dependencies", "comments"):
            if not isinstance(listed := record.get(name) or [], list):
                raise InvalidInput(f"{path}, line {number}: `{name}` must be a list")
            if listed:
                record[name] = [named(as_dict(each), _READ) for each in listed]
        if "_schema" not in record:
            yield number, beads_issue.word(record.get("_type") or record.get("_TYPE")) or "issue", record


def _others(path: str) -> Others:
    children, failed = defaultdict(list), set()
    for _, type, issue in _records(path):
        with suppress(InvalidInput):  # the second reading reports it
            if type == "issue" and (parent := beads_issue.parent_of(issue)):
                children[parent].append(beads_issue.identity(issue))
            if type == "issue" and beads_issue.has_failed(issue):
                failed.add(beads_issue.identity(issue))
    return Others(children, frozenset(failed))


def _memory(record: Json) -> Entry:
    text = check_text(record.get("value"), "a memory's `value`")
    return Entry(f"{_MEMORY}{record.get('key') or key_of(text)}", Note("", "fact", text), content=text)


def _as_comment(note: Note) -> str:
    said = note.text if note.kind == "fact" else f"{note.kind.capitalize()}: {note.text}"
    return f"{said}\n\nWhy: {note.why}" if note.why else said


def _imported_version(state: Record) -> str | None:
    version: str | None = state.entries("imports").get(FORMAT, {}).get("version")
    return version


class _Import:
    def __init__(self, workspace: Workspace, path: str) -> None:
        self._workspace, self._path = workspace, path
        self._others, self._forgotten = _others(path), workspace.log.marks()
        self.held = 0

    def issue(self, given: Json) -> int:
        workspace = self._workspace
        issue = workspace.accept.masked(given, self._path)
        document = beads_issue.read(issue, self._others)
        if workspace.log.is_forgotten(document.subject):
            return 0
        state = workspace.state(document.subject)
        last = _imported_version(state)
        is_outdated = last and document.version and epoch(document.version) < epoch(last)
        if state.made and state.updated_at != last:
            # It holds edits that Beads lacks, and `bd import` takes an issue only if it is newer than its own.
            document = document._replace(
                updated_at=stamp(max(time.time(), epoch(document.version) + 1 if document.version else 0))
            )
        if added := 0 if is_outdated else merge(workspace, document):
            forget_versions(workspace, document)  # the file is now ahead of every export
            self.held += document.fields["status"] == task_view.LATER and bool(document.fields["hold"])
        comments = list(self._comments(document, as_list(issue.get("comments"))))
        workspace.append(*comments, bookkeeping=True)
        return added + len(comments)

    def _comments(self, document: Document, comments: list[Json]) -> Iterator[Draft]:
        workspace, task_id = self._workspace, document.subject.partition(":")[2]
        held = {mark(_as_comment(note)) for note in Notes(workspace).list(all=True, task=task_id)} if comments else ()
        for comment in comments:
            left = dict(comment)
            text, author, at = (
                as_text(left.pop("text", "")),
                as_text(left.pop("author", "")),
                left.pop("created_at", ""),
            )
            if not text.strip() or mark(text) in held or mark(text) in self._forgotten:
                continue
            note = Note(
                "",
                "fact",
                check_text(text, "a comment"),
                task=task_id,
                created_at=read_time(at) if at else document.version or "",
                author=author.strip()[:256] or None,
                origin=str(left["id"])[:256] if "id" in left else None,
            )
            draft = new_note(note, key_of(FORMAT, task_id, note.origin or note.created_at, text), Tree(""))
            yield draft._replace(data={**(draft.data or {}), "put": {FORMAT: left}})


def unexported(folder: str) -> str:
    """What to say of a `.beads` folder that has only the database, which is now the default."""
    names = (
        os.listdir(folder) if os.path.basename(os.path.normpath(folder)) == ".beads" and os.path.isdir(folder) else []
    )
    if not names or {"issues.jsonl", "beads.jsonl"} & {*names}:
        return ""
    return (
        f"Beads keeps its issues in a database; run `bd export --include-memories -o "
        f"{os.path.join(folder, 'issues.jsonl')}` first"
    )


class Beads(Tool):
    format, title = FORMAT, "Beads' issues"

    def left_in(self, project: Project) -> list[str]:
        usual = (os.path.join(project.root, ".beads", name) for name in ("issues.jsonl", "beads.jsonl"))
        return [path for path in usual if self.recognises(path)][:1]

    def recognises(self, path: str) -> bool:
        if path.lower().endswith((".jsonl", ".ndjson")):
            with suppress(InvalidInput, OSError):
                for _, type, first in _records(path):
                    is_issue = len({"id", "title", "issue_type", "priority"} & first.keys()) >= 3
                    return (is_issue and "text" not in first) or (type == "memory" and "value" in first)
        return False

    def take_in(self, workspace: Workspace, path: str) -> int:
        taking, added, memories, unknown = _Import(workspace, path), 0, list[Entry](), 0
        for number, type, record in _records(path):
            try:
                if type == "issue":
                    added += taking.issue(record)
                elif type == "memory":
                    memories.append(_memory(record))
                else:
                    unknown += 1
            except InvalidInput as error:
                raise located(path, number, error) from error
        if taking.held:
            workspace.tell(
                f"on hold, because `bd ready` passes over them too: {count(taking.held, 'task')} (wisps, deferred ones "
                "and the like). `passdown task ready --held` includes them"
            )
        if unknown:
            workspace.tell(f"{path}: left out {count(unknown, 'line')} whose `_type` is neither issue nor memory")
        return added + Importer(workspace, "Beads", path).take(memories)


def write(workspace: Workspace, task_ids: list[str], *, memories: bool) -> tuple[str, list[Document]]:
    """The file, and what an import would see of the tasks that were changed here."""
    lines, changed, notes = [], [], defaultdict(list)
    for note in Notes(workspace).list(all=True)[::-1]:
        if note.is_open or (note.task and note.origin):
            notes[note.task].append(note)
    for id in sorted(task_ids):
        task = from_state(id, state := workspace.state(f"task:{id}"))
        assert task is not None
        issue = beads_issue.write(task, state)
        comments = [
            {"issue_id": issue["id"], **workspace.state(f"note:{note.id}").entries(FORMAT)}
            | {"author": note.author, "text": _as_comment(note), "created_at": beads_issue.rfc3339(note.created_at)}
            for note in notes.get(id, ())
        ]
        lines.append(encode(issue | ({"comments": comments} if comments else {})))
        if task.updated_at != _imported_version(state):
            changed.append(beads_issue.read(issue, Others({}, frozenset())))
    for note in notes[None] if memories else ():
        if note.origin and note.origin.startswith(_MEMORY):
            lines.append(encode({"_type": "memory", "key": note.origin.removeprefix(_MEMORY), "value": note.text}))
    return "".join(f"{line}\n" for line in lines), changed
