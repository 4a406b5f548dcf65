"""claude-mem: its observations become notes, and its prompts and summaries conversations of the past."""

import os
import posixpath
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress

from passdown.activity.privacy import Privacy
from passdown.base.errors import InvalidInput
from passdown.base.files import read_json, read_text
from passdown.base.project import Project
from passdown.base.values import Json, as_dict, as_text, key_of
from passdown.formats.tools import claude_mem_rows, projects
from passdown.formats.tools.claude_mem_rows import FILES, Rows, session_of, split_path, strings
from passdown.formats.tools.entries import Entry, Importer, LeftOut, kind_for
from passdown.formats.tools.reading import moment, number, opening_keys, words
from passdown.formats.tools.tool import Tool
from passdown.harnesses import registry
from passdown.harnesses.transcript import Transcript
from passdown.memory.note import Note
from passdown.memory.workspace import Workspace

_EXPORT = frozenset({"exported_at", "exported_at_epoch", "query", "project", "observations", "sessions", "summaries"})
_OWN_KEYS = frozenset({"exported_at_epoch", "total_observations", "memory_session_id", "content_session_id"})
_NOT_KEPT = frozenset({"title", "subtitle", "text", "narrative", "facts", "memory_session_id", "agent_id"})
_SUMMARY = ("request", "completed", "learned", "investigated", "next_steps", "notes")
_PRIVATE = r"(?is)<(private|claude-mem-context)>.*?(?:</\1>|\Z)"
_MAX_FILES = 20


def _said(row: Json, name: str) -> str:
    return re.sub(_PRIVATE, "", words(row, name)).strip()


def _paths(project: Project, row: Json, name: str) -> list[str]:
    """From the project's root. Those outside it are dropped."""
    in_worktree, placed = "/" in as_text(row.get("project")), []  # which may lie inside the root
    for path in strings(row, name):
        by_name, by_root = split_path(row, path)[1], project.own_paths([path] if os.path.isabs(path) else [])
        placed += [by_name] if (in_worktree and by_name) or not by_root else by_root
    return [path for path in (posixpath.normpath(path) for path in placed if path) if not path.startswith("..")]


def _private_projects(workspace: Workspace, rows: Rows) -> set[str]:
    """Those that stand for a work tree in `trail_ignore`. One that was removed is taken to have lain beside ours."""
    project, private = workspace.project, set()
    trees = {os.path.basename(root): root for root in project.worktrees()}
    for name in {as_text(row.get("project")) for row in (*rows.observations, *rows.sessions, *rows.prompts)}:
        folder = name.partition("/")[2] or os.path.basename(project.main_root)
        root = trees.get(folder) or os.path.join(os.path.dirname(project.main_root), folder)
        if name and Privacy(workspace.settings, root).hides(""):
            private.add(name)
    return private


def _origin(row: Json) -> str:
    """Each machine counts its own ids, so the time is part of it."""
    id = words(row, "origin_local_id") or words(row, "id") or key_of(words(row, "title"))
    return f"claude-mem:{id[:100]}@{round(moment(row, 'created_at_epoch', 'created_at')[1])}"


def _entry(workspace: Workspace, row: Json) -> Entry | None:
    """None for one about a private path."""
    type, privacy = words(row, "type").lower(), workspace.privacy
    files = {name: _paths(workspace.project, row, name) for name in FILES}
    created, at = moment(row, "created_at", "created_at_epoch")
    entry = Entry(_origin(row), None, at=at, revision=number(row, "sync_rev"))
    if type == "sensitive":
        return entry._replace(gone="marked sensitive")
    if any(privacy.hides(path) for paths in files.values() for path in paths):
        return None
    facts = "\n".join(f"- {re.sub(_PRIVATE, '', fact).strip()}" for fact in strings(row, "facts"))
    title = ": ".join(filter(None, (_said(row, "title").rstrip("."), _said(row, "subtitle"))))
    parts = [part for part in (title, _said(row, "narrative"), _said(row, "text"), facts) if part] or [""]
    text, *rest = (privacy.scrubbed(part.replace(workspace.project.root + os.sep, "")) for part in parts)
    kind = "risk" if type == "security_alert" else kind_for(type)
    if kind == "fact" and "gotcha" in strings(row, "concepts"):
        kind = "lesson"
    # What was only read is the subject of a discovery, but is beside the point of a change.
    about = (files["files_modified"] or files["files_read"])[:_MAX_FILES]
    note = Note("", kind, text, "\n".join(rest) or None, files=about, created_at=created)
    fields = {name: value for name, value in row.items() if name not in _NOT_KEPT}
    fields |= files | {"session": key_of(session_of(row))}
    return entry._replace(note=note, fields=fields, content="\n".join([type, *parts]))


def _entries(workspace: Workspace, rows: Rows, path: str, left_out: LeftOut) -> Iterator[Entry]:
    private = _private_projects(workspace, rows)
    for row in rows.observations:
        try:
            if as_text(row.get("project")) not in private and (entry := _entry(workspace, row)):
                yield entry
            else:
                left_out["observation", "about a path in `trail_ignore`"] += 1
        except InvalidInput as error:
            raise InvalidInput(f"{path}, observation {str(row.get('id'))[:80]}: {error}") from error


def _transcript(project: Project, path: str, session: Json, rows: Sequence[tuple[str, Json]]) -> Transcript:
    """A turn's line comes from its prompt's number, so that it is the same in the database and in any export."""
    platform = words(session, "platform_source") or "claude"
    harness = registry.full_name(platform[:40])
    transcript = Transcript(words(session, "content_session_id"), harness, path, project.root)
    if not any(part == "prompts" for part, _ in rows):
        transcript.said("prompt", 1, moment(session, "started_at")[0], _said(session, "user_prompt"))
    for part, row in sorted(rows, key=lambda pair: number(pair[1], "prompt_number")):
        line, at = 2 * max(number(row, "prompt_number"), 1), moment(row, "created_at", "created_at_epoch")[0]
        if part == "prompts":
            transcript.said("prompt", line - 1, at, _said(row, "prompt_text"))
        elif part == "summaries":
            said = ((name.replace("_", " ").capitalize(), _said(row, name)) for name in _SUMMARY)
            summary = "\n".join(f"{label}: {text}" for label, text in said if text)
            transcript.said("stop", line, at, summary and f"(claude-mem's summary)\n{summary}")
        elif edited := _paths(project, row, "files_modified"):
            transcript.called(_origin(row), line, at, "edit", {"tool": "edit", "paths": edited})
    return transcript


def _transcripts(workspace: Workspace, rows: Rows, path: str) -> list[Transcript]:
    # An export lists a session only if it has an observation or a summary; its prompts describe it too.
    sessions = {words(row, "content_session_id"): row for row in (*rows.prompts, *rows.sessions)}
    of_memory = {session_of(row): id for id, row in sessions.items() if session_of(row)}
    parts: dict[str, list[tuple[str, Json]]] = {id: [] for id in sessions}
    for name, found in (("prompts", rows.prompts), ("observations", rows.observations), ("summaries", rows.summaries)):
        for row in found:
            if id := words(row, "content_session_id") or of_memory.get(session_of(row)):
                parts.get(id, []).append((name, row))
    private = _private_projects(workspace, rows)
    return [
        _transcript(workspace.project, path, session, parts[id])
        for id, session in sessions.items()
        if id and as_text(session.get("project")) not in private
    ]


def _read(workspace: Workspace, path: str) -> tuple[Rows, list[Transcript]]:
    rows = claude_mem_rows.read(workspace.project, path)
    try:
        return rows, _transcripts(workspace, rows, path)
    except InvalidInput as error:
        raise InvalidInput(f"{path}: {error}") from error


def _database() -> str:
    folder, variable = os.path.join(os.path.expanduser("~"), ".claude-mem"), "CLAUDE_MEM_DATA_DIR"
    with suppress(InvalidInput):
        settings = as_dict(read_json(read_text(path := os.path.join(folder, "settings.json")), path))
        folder = as_text((as_dict(settings.get("env")) or settings).get(variable)) or folder
    return os.path.join(os.path.expanduser(os.environ.get(variable) or folder), "claude-mem.db")


class ClaudeMem(Tool):
    format, title = "claude-mem", "claude-mem's memories"

    def left_in(self, project: Project) -> Sequence[str]:
        with suppress(InvalidInput):
            if self.recognises(path := _database()):
                rows = claude_mem_rows.read(project, path)
                return [path] if rows.observations or rows.sessions else []
        return []

    def recognises(self, path: str) -> bool:
        if os.path.isfile(path) and claude_mem_rows.is_database(path):
            return os.path.basename(path) == "claude-mem.db" or claude_mem_rows.has_its_tables(path)
        keys = opening_keys(path)
        return bool(_OWN_KEYS.intersection(keys)) and keys[0] in {*_EXPORT, "prompts", "total_observations"}

    def take_in(self, workspace: Workspace, path: str) -> int:
        rows, _ = _read(workspace, path)  # a fault in a conversation is found before anything is written
        importer = Importer(workspace, "claude-mem", path)
        others = projects.of_others(as_text(row.get("project")) for row in rows.others)
        importer.left_out["observation", others] += len(rows.others)
        entries = list(_entries(workspace, rows, path, importer.left_out))
        if rows.counter is not None:  # an export holds only what matched its query
            ours, besides = [*map(_origin, rows.observations)], map(_origin, rows.others)
            entries += importer.deleted(ours, rows.counter, is_exact=True, besides=besides)
        return importer.take(entries)

    def add_to_past(self, workspace: Workspace, path: str, *, dry_run: bool) -> int:
        from passdown.past.index.adopting import adopt

        adopted = adopt(workspace, _read(workspace, path)[1], dry_run=dry_run)
        LeftOut({("conversation", why): number for why, number in adopted.left_out.items()}).tell(workspace, path)
        return adopted.new
