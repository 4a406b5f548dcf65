"""The memory as files."""

import json
import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from typing import NamedTuple

from passdown.base.errors import Conflict, InvalidInput, StoreError
from passdown.base.values import Json, encode, plain
from passdown.formats.document import Document, remember_version, stamp_of
from passdown.formats.exchange import context_writer, role_json, task_json
from passdown.formats.importing import read_document
from passdown.memory import lookup
from passdown.memory.notes.roles import Roles
from passdown.memory.notes.writing import Notes
from passdown.memory.tasks.writing import Tasks
from passdown.memory.workflows import stepping
from passdown.memory.workspace import Workspace
from passdown.store import tasks as task_view

FORMATS = ("history", "notes", "context.md", "task.json", "context.json", "session.json", "beads")
_ALIASES = {
    "jsonl": "notes",
    "notes.jsonl": "notes",
    "history.jsonl": "history",
    "events": "history",
    "issues.jsonl": "beads",
}
_FOLDERS = {"context.md": "sessions", "task.json": "tasks", "context.json": "team-memory", "session.json": "workflows"}


class Exported(NamedTuple):
    """`path` is relative. `documents` are what an import of the file would see."""

    path: str
    text: str
    documents: Sequence[Document] = ()


def _content(workspace: Workspace, format: str, name: str) -> str | Json:
    if format == "context.json":
        return role_json.write(
            Roles(workspace).load(name, raw_entries=None),
            workspace.state(f"role:{name}"),
            os.path.basename(workspace.project.main_root),
        )
    task, state = Tasks(workspace).get(name), workspace.state(f"task:{name}")
    if format == "context.md":
        return context_writer.write(
            task, state, [*task.decisions, *Notes(workspace).list(kind="constraint", task=name)[::-1]]
        )
    if format == "task.json":
        return task_json.write(task, state)
    from passdown.formats.exchange import session_json

    return session_json.write(stepping.load(workspace, name), state)


def export_one(workspace: Workspace, format: str, name: str) -> Exported:
    """One task's or role's file, stamped with its version so that later edits to it can be told apart."""
    content, path = _content(workspace, format, name), f"{_FOLDERS[format]}/{name}/{format}"
    document, _ = read_document(
        workspace, content if isinstance(content, str) else encode(content), os.path.join(workspace.project.root, path)
    )
    if isinstance(content, str):
        return Exported(path, context_writer.stamped(content, stamp_of(document)), [document])
    return Exported(
        path,
        json.dumps({**content, task_json.VERSION: stamp_of(document)}, indent=2, ensure_ascii=False) + "\n",
        [document],
    )


def export(workspace: Workspace, format: str, task: str | None) -> Iterator[Exported]:
    format = _ALIASES.get(format.lower(), format.lower())
    if format not in FORMATS:
        raise InvalidInput(f"{format!r} is not a format; use one of {', '.join(FORMATS)}")
    if task and format in ("history", "context.json"):
        raise InvalidInput(f"{format} cannot be exported for one task")
    if format == "history":
        from passdown.store.wire import to_line

        yield Exported("history.jsonl", "".join(map(to_line, workspace.log.stored())))
    elif format == "notes":
        notes = Notes(workspace).list(all=True, task=task)[::-1]
        yield Exported(
            "notes.jsonl", "".join(encode({k: v for k, v in plain(note).items() if v}) + "\n" for note in notes)
        )
    elif format == "beads":
        from passdown.formats.tools import beads

        ids = [lookup.task_id(workspace.log, task)] if task else task_view.ids(workspace.log.db, open_only=False)
        yield Exported("issues.jsonl", *beads.write(workspace, ids, memories=not task))
    else:
        if format == "context.json":
            names = [memory.role for memory in Roles(workspace).list()]
        else:
            names = (
                [lookup.task_id(workspace.log, task)]
                if task
                else task_view.ids(workspace.log.db, open_only=False, workflows=format == "session.json")
            )
        yield from (export_one(workspace, format, name) for name in names)


def check_target(path: str, task: str | None, holds_news: Callable[[str], bool]) -> None:
    """Beads' own file may be the only record of what was done there since the last import."""
    if path.split(os.sep)[-2:] != [".beads", "issues.jsonl"] or not os.path.isfile(path) or not os.path.getsize(path):
        return
    if task:
        raise Conflict(f"one task would take the place of all the issues in {path}: export it to another folder")
    if holds_news(path):
        raise Conflict(f"{path} has changes that are not here, and they would be lost: `passdown import` it first")


def render(workspace: Workspace, format: str, task: str | None) -> list[Exported]:
    """One consistent export. Its versions are remembered, so that later edits to its files can be told apart."""
    log = workspace.current
    with log.db.transaction("DEFERRED"):
        files = list(export(workspace, format, task))
    with suppress(StoreError), log.db.transaction():  # a read-only store can still export
        for document in (document for file in files for document in file.documents):
            remember_version(workspace, document)
    return files
