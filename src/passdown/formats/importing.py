"""Finds importable files, tells their formats by their content, and takes them in as one transaction."""

import os
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import NamedTuple

from passdown.base.errors import InvalidInput
from passdown.base.files import read_json, read_text
from passdown.base.project import Project
from passdown.base.strings import field_name
from passdown.base.values import as_dict
from passdown.formats.document import Document, line_of, located, merge
from passdown.formats.exchange import context_reader, notes_jsonl, pm_history, role_json, task_json
from passdown.formats.tools import offers
from passdown.formats.tools.beads import unexported
from passdown.formats.tools.known import TOOLS, reader_of
from passdown.memory.tasks import artifacts
from passdown.memory.workflows import stepping
from passdown.memory.workspace import Workspace

_NAMES = ("context.md", "task.json", "context.json", "session.json")
_PASSED_OVER = frozenset({".git", "node_modules", ".venv", "venv", "__pycache__"})
_USUAL_PLACES = (
    ".tmp/sessions",
    ".tmp/tasks",
    ".omo/team-memory",
    ".claude/context/session.json",
    ".agents/pm/history",
)


class Imported(NamedTuple):
    """`events` is how many entries the file added to the history: none, if it held nothing new."""

    path: str
    format: str
    events: int
    id: str | None = None
    conversations: int = 0


def usual_files(workspace: Workspace) -> list[str]:
    """What the source systems have left in this project. Other tools keep files under the same names."""
    project = workspace.project
    places = [os.path.join(project.root, *place.split("/")) for place in _USUAL_PLACES]
    places.append(os.environ.get("OPENCODE_TEAM_MEMORY_DIR", ""))
    found = dict.fromkeys(file for place in places if os.path.exists(place) for file in _files(project, place))
    return [file for file in found if _is_readable(workspace, file)]


def _is_readable(workspace: Workspace, path: str) -> bool:
    try:
        if _format(path) == "document":
            read_document(workspace, read_text(path), path)
    except InvalidInput as error:
        workspace.tell(f"left alone, as another tool's or damaged: {error}")
        return False
    return True


def _files(project: Project, path: str) -> Iterator[str]:
    """A file that is named is taken whatever its name. In a folder, only the formats' own files are."""
    if not os.path.isdir(path):
        yield path
        return
    if advice := unexported(path):
        raise InvalidInput(advice)
    for folder, folders, names in os.walk(path):
        folders[:] = sorted(set(folders) - _PASSED_OVER)
        for name in sorted(names):
            file = os.path.join(folder, name)
            if os.path.isfile(file) and (
                name.lower() in _NAMES
                or ((tool := reader_of(file)) and tool.takes_unnamed(project, file))
                or (name.lower().endswith(".jsonl") and _is_ours(file))
            ):
                yield file


def _is_ours(path: str) -> bool:
    try:
        return _lines_format(path) is not None
    except InvalidInput:
        return True  # damaged, which the import will report


def _lines_format(path: str) -> str | None:
    for number, line in notes_jsonl.lines(path):
        first = as_dict(read_json(line, path, number))
        if pm_history.is_entry(first):
            return "pm-history"
        return "history" if {"hash", "event"} <= first.keys() else "notes" if "text" in map(field_name, first) else None
    return None


def _format(path: str) -> str:
    """`document` stands for the formats that are read whole."""
    from passdown.store.backup import MAGIC

    if not os.path.isfile(path):
        raise InvalidInput(f"{path} does not exist, or is not a file")
    if tool := reader_of(path):
        return tool.format
    with open(path, "rb") as file:
        if file.read(len(MAGIC)) == MAGIC:
            return "backup"
    if path.lower().endswith((".jsonl", ".ndjson")):
        return _lines_format(path) or "notes"
    with suppress(InvalidInput):
        if not path.lower().endswith((".md", ".markdown")) and (found := _lines_format(path)):
            return found
    return "document"


def read_document(workspace: Workspace, text: str, path: str) -> tuple[Document, list[tuple[str, str]]]:
    """A file's content, masked, and the artifacts that must be copied for it."""
    if path.lower().endswith((".md", ".markdown")) or text.lstrip().startswith("#"):
        return context_reader.read(workspace.accept.masked(text, path), path), []
    if not (path.lower().endswith(".json") or text.lstrip().startswith("{")):
        raise InvalidInput(f"{path}, line 1: not a format that Passdown reads: {', '.join(_NAMES)}, JSONL or a backup")
    found = as_dict(workspace.accept.masked(read_json(text, path), path))
    keys = set(map(field_name, found))
    try:
        if keys & role_json.KEYS or ("role" in keys and os.path.basename(path).lower() == "context.json"):
            return role_json.read(found, path), []
        if "session_id" in keys and os.path.basename(path).lower() != "task.json":
            from passdown.formats.exchange import session_json

            return session_json.read(found, path, workspace.project.root)
        return task_json.read(found, path), []
    except InvalidInput as error:
        quoted = re.search(r"(?<!\w)['`](.+?)['`]", str(error))
        raise located(path, line_of(text, quoted[1]) if quoted else 1, error) from error


def _history(workspace: Workspace, path: str, format: str) -> int:
    from passdown.memory.validation import validate
    from passdown.store import backup, wire

    events = (
        backup.read(path, validate) if format == "backup" else wire.read_lines(notes_jsonl.lines(path), path, validate)
    )
    if faults := wire.faults_between(workspace.log, events):
        raise InvalidInput(f"{path}: {next(iter(faults.values()))}")
    return workspace.log.receive(events)


def import_paths(
    workspace: Workspace, paths: Sequence[str], read_as: str | None = None, *, dry_run: bool = False
) -> list[Imported]:
    """`read_as` is a tool's format, for the files that are named, whatever they are called.

    With `dry_run` nothing but the workspace's log is changed, so give it a copy.
    """
    if read_as not in (None, *(known := [tool.format for tool in TOOLS])):
        raise InvalidInput(f"a file can be read as {', '.join(known)}, not as {read_as!r}")
    files = []
    for path in paths:
        if not (found := list(_files(workspace.project, path))):
            raise InvalidInput(
                f"{path} holds nothing to import: no {', '.join(_NAMES)}, JSONL of notes or history, instruction file "
                "or other tool's memory. `passdown import --as rules FILE` takes any Markdown as rules"
            )
        files += found
    formats = {file: read_as if read_as and file in paths else _format(file) for file in files}
    documents = {
        file: read_document(workspace, read_text(file), file)
        for file, format in formats.items()
        if format == "document"
    }
    tools = {file: tool for file, format in formats.items() for tool in TOOLS if tool.format == format}
    done = []
    with workspace.write():
        for file, format in formats.items():
            if format in ("history", "backup"):
                done.append(Imported(file, format, _history(workspace, file, format)))
        for file, (document, _) in documents.items():
            try:
                done.append(
                    Imported(file, document.format, merge(workspace, document), document.subject.partition(":")[2])
                )
            except InvalidInput as error:
                raise located(file, 1, error) from error
        done += [
            Imported(file, format, notes_jsonl.take_in(workspace, file))
            for file, format in formats.items()
            if format == "notes"
        ]
        done += [Imported(file, tool.format, tool.take_in(workspace, file)) for file, tool in tools.items()]
        if streams := [file for file, format in formats.items() if format == "pm-history"]:
            done.append(Imported(os.path.commonpath(streams), "pm-history", pm_history.take_in(workspace, streams)))
        if any(entry.format == "context.json" and entry.events for entry in done):
            role_json.close_answered(workspace)
        for source, target in (copy for _, copies in documents.values() for copy in copies if not dry_run):
            artifacts.keep(workspace.project.root, source, target)
        stepping.index_artifacts(workspace)
        offers.note_taken(workspace, tools)
    added = {file: tool.add_to_past(workspace, file, dry_run=dry_run) for file, tool in tools.items()}
    return [entry._replace(conversations=added.get(entry.path, 0)) for entry in done]
