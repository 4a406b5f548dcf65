"""Engram: the chunks that `engram sync` leaves in a repository, and the file of `engram export`."""

import os
import posixpath
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import lru_cache
from typing import NamedTuple

from passdown.base.errors import InvalidInput
from passdown.base.files import read_json, read_text
from passdown.base.project import Project
from passdown.base.values import Json, as_dict, as_list, as_text, key_of
from passdown.formats.tools import projects
from passdown.formats.tools.engram_text import worded
from passdown.formats.tools.entries import Entry, Importer, LeftOut
from passdown.formats.tools.reading import listed, moment, named, number, objects, opening_keys, words
from passdown.formats.tools.tool import Tool
from passdown.harnesses.transcript import find
from passdown.memory.note import Note, paths_in
from passdown.memory.workspace import Workspace

_CHUNK = ".jsonl.gz"
_LISTS = frozenset({"sessions", "observations", "prompts", "mutations", "relations"})
_KEYS = frozenset(
    {"id", "sync_id", "session_id", "type", "title", "content", "project", "scope", "revision_count", "pinned"}
    | {"created_at", "updated_at", "deleted_at", "deleted", "directory", "summary", "started_at", "ended_at"}
    | {"entity", "entity_key", "op", "payload", "occurred_at", "relation", "target_id", "judgment_status"}
)
_MAX_FILES = 20


class _Dump(NamedTuple):
    sessions: list[Json]
    observations: list[Json]
    relations: list[Json]
    prompts: int

    def with_projects(self) -> list[tuple[str, Json]]:
        """Observations, and the summaries that sessions were ended with, each with its project's name."""
        of_session = {as_text(session.get("id")): as_text(session.get("project")) for session in self.sessions}
        summaries = [
            {
                "sync_id": f"session-{key_of(session.get('id'))}",
                "type": "session_summary",
                "content": session["summary"],
                "project": session.get("project"),
                "created_at": session.get("ended_at") or session.get("started_at"),
            }
            for session in self.sessions
            if as_text(session.get("summary")).strip()
        ]
        return [
            (projects.name_key(as_text(row.get("project")) or of_session.get(as_text(row.get("session_id")), "")), row)
            for row in (*self.observations, *summaries)
        ]


def _read(path: str) -> _Dump:
    lists: dict[str, list[Json]] = {name: [] for name in _LISTS}
    for line, found in objects(path):
        if not _LISTS & named(found, _LISTS).keys():
            raise InvalidInput(f"{path}, line {line}: not Engram's: it has no `observations`")
        for name, rows in lists.items():
            rows += listed(found, name, _KEYS, path)
    for change in lists["mutations"]:
        if (entity := change.get("entity")) in ("observation", "relation"):
            payload = change.get("payload") or {}
            row = named(as_dict(read_json(payload, path) if isinstance(payload, str) else payload), _KEYS)
            at = change.get("occurred_at")
            given = {"sync_id": change.get("entity_key"), "project": change.get("project"), "updated_at": at}
            ended = {"deleted": True, "deleted_at": row.get("deleted_at") or at} if change.get("op") == "delete" else {}
            lists[f"{entity}s"].append(given | row | ended)
    return _Dump(lists["sessions"], lists["observations"], lists["relations"], len(lists["prompts"]))


def _is_chunk(path: str) -> bool:
    return path.lower().endswith(_CHUNK) and os.path.basename(os.path.dirname(path)) == "chunks"


def _setting(path: str) -> Json:
    with suppress(InvalidInput):
        return as_dict(read_json(read_text(path), path))
    return {}


@lru_cache(1)
def _writers(manifest: str, _changed: int) -> dict[str, str]:
    chunks = map(as_dict, as_list(_setting(manifest).get("chunks")))
    return {as_text(chunk.get("id")): as_text(chunk.get("created_by")).strip() for chunk in chunks}


def _writer(path: str) -> str | None:
    manifest = os.path.join(os.path.dirname(os.path.dirname(path)), "manifest.json")
    if not (_is_chunk(path) and os.path.exists(manifest)):
        return None
    return _writers(manifest, os.stat(manifest).st_mtime_ns).get(os.path.basename(path)[: -len(_CHUNK)])


@lru_cache(1)
def _projects_in(folder: str, _changed: int) -> frozenset[str]:
    """A chunk is never rewritten, so the folder's date says whether this still holds."""
    names: set[str] = set()
    for chunk in find(folder, f"*{_CHUNK}"):
        with suppress(InvalidInput):  # reported when that chunk is imported
            names.update(name for name, _ in _read(chunk).with_projects())
    return frozenset(names)


def _our_names(workspace: Workspace, path: str, dump: _Dump, present: set[str]) -> set[str]:
    project = workspace.project
    if chosen := projects.chosen_names():
        return chosen
    configured = as_text(_setting(os.path.join(project.root, ".engram", "config.json")).get("project_name"))
    places = {(projects.name_key(as_text(s.get("project"))), as_text(s.get("directory"))) for s in dump.sessions}
    held = [(name, projects.is_ours(project, folder)) for name, folder in places]
    ours = {*projects.usual_names(project), projects.name_key(configured), *(name for name, here in held if here)}
    ours.discard("")
    if present <= ours:
        return ours
    is_committed = _is_chunk(path) and projects.is_ours(project, os.path.dirname(path))
    if _is_chunk(path):
        present = present | _projects_in(folder := os.path.dirname(path), os.stat(folder).st_mtime_ns)
    # A clone may have any name, so a memory of one project is taken for this one's, unless it is known to be another's.
    if len(only := present - {""}) > 1 or (not is_committed and any(n in only and here is False for n, here in held)):
        return ours
    if only - ours:
        workspace.tell(f"Engram's project {min(only)[:80]!r} is the only one there, and is taken to be this one")
    return present if _is_chunk(path) or not only else only


def _files(project: Project, where: str) -> list[str]:
    """Agents list a file's neighbours by their bare names."""
    found: list[str] = []
    for path in paths_in(where)[: 5 * _MAX_FILES]:
        path = project.relative(path) if os.path.isabs(path) else posixpath.normpath(path.partition(":")[0])
        if os.path.isabs(path) or path.startswith(("~", "..")):
            continue
        beside = posixpath.join(posixpath.dirname(found[-1]), path) if found else path
        present = [each for each in (beside, path) if os.path.exists(os.path.join(project.root, each))]
        found += present[:1] or [path] * ("/" in path and "." in posixpath.basename(path))
    return list(dict.fromkeys(found))[:_MAX_FILES]


def _is_deleted(row: Json) -> bool:
    return bool(row.get("deleted_at")) or row.get("deleted") is True


def _entry(project: Project, row: Json, writer: str | None) -> Entry:
    created, (edited, at) = moment(row, "created_at", "updated_at")[0], moment(row, "updated_at", "created_at")
    # Before `sync_id`, an id was a number that each machine counted for itself.
    id = words(row, "sync_id") or f"{words(row, 'id') or key_of(words(row, 'content'))}@{created}"
    entry = Entry(f"engram:{id[:200]}", None, at=at, revision=number(row, "revision_count"), edited_at=edited)
    if _is_deleted(row):
        return entry._replace(at=max(at, moment(row, "deleted_at")[1]))
    if (scope := words(row, "scope").lower()) not in ("", "project", "team"):
        return entry._replace(gone="marked global" if scope == "global" else "marked personal")
    content = [words(row, name) for name in ("type", "title", "content")]
    said = worded(*content)
    note = Note(
        "",
        said.kind,
        said.text,
        said.why,
        files=_files(project, said.where),
        created_at=created,
        author=writer,
        pinned=row.get("pinned") is True,
    )
    fields = {name: value for name, value in row.items() if name not in ("content", "session_id")}
    session = words(row, "session_id")
    fields |= {"session": key_of(session) if session else None, "where": said.where or None}
    return entry._replace(note=note, fields=fields, content="\n".join(content))


def _entries(workspace: Workspace, path: str, left_out: LeftOut) -> Iterator[Entry]:
    dump, writer = _read(path), _writer(path)
    rows = dump.with_projects()
    ours = _our_names(workspace, path, dump, {name for name, row in rows if not _is_deleted(row)})
    left_out["prompt", "as private: prompts never enter the history"] += dump.prompts
    others = [name for name, row in rows if name not in ours and not _is_deleted(row)]
    left_out["observation", projects.of_others(others)] += len(others)
    for name, row in rows:
        if name in ours or _is_deleted(row):
            try:
                yield _entry(workspace.project, row, writer)
            except InvalidInput as error:
                id = str(row.get("sync_id") or row.get("id"))[:80]
                raise InvalidInput(f"{path}, observation {id!r}: {error}") from error
    for row in dump.relations:
        if (row.get("relation"), row.get("judgment_status")) == ("supersedes", "judged") and not _is_deleted(row):
            at = moment(row, "updated_at", "created_at")[1]
            yield Entry(f"engram:{as_text(row.get('target_id'))[:200]}", None, at=at, gone="superseded")
        else:
            left_out["relation", "of a kind that notes do not have"] += 1


class Engram(Tool):
    format, title = "engram", "Engram's memories"

    def left_in(self, project: Project) -> Sequence[str]:
        chunks = find(os.path.join(project.root, ".engram", "chunks"), f"*{_CHUNK}")
        return [*chunks, *filter(self.recognises, find(project.root, "engram-export.json"))]

    def recognises(self, path: str) -> bool:
        if _is_chunk(path) and os.path.basename(os.path.dirname(os.path.dirname(path))) == ".engram":
            return True  # even if damaged, which the import will report
        keys = opening_keys(path)
        if not keys or keys[0] not in {*_LISTS, "version", "exported_at"} or _LISTS.isdisjoint(keys):
            return False
        marks = ({"sync_id"}, {"version", "exported_at"}, {"directory", "started_at", "project"}, {"scope", "content"})
        return "memory_session_id" not in keys and any(each <= set(keys) for each in marks)

    def take_in(self, workspace: Workspace, path: str) -> int:
        importer = Importer(workspace, "Engram", path)
        return importer.take(_entries(workspace, path, importer.left_out))
