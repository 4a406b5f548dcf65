"""Keeps tasks' files current in the work tree, for agents that read them there, and takes their edits in."""

import json
import os

from passdown.base.errors import PassdownError
from passdown.base.files import inside, read_text, write_file
from passdown.base.values import Json, encode
from passdown.formats.document import merge, remember_version
from passdown.formats.exporting import export_one
from passdown.formats.importing import read_document
from passdown.memory.note import from_view
from passdown.memory.workspace import Workspace
from passdown.store import notes as note_view
from passdown.store import tasks as task_view

SESSION = ".claude/context/session.json"


class Mirror:
    """For each work tree, the store keeps how far the files are current, and how each was when last seen."""

    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self._name = f"mirror:{workspace.project.root}"

    def _kept(self) -> Json:
        kept: Json = json.loads(self._workspace.log.get(self._name) or '{"position": 0, "files": {}}')
        return kept

    def _signature(self, path: str) -> str | None:
        full = os.path.join(self._workspace.project.root, path)
        return f"{(stat := os.stat(full)).st_mtime_ns}:{stat.st_size}" if os.path.isfile(full) else None

    def _absorb(self, path: str, files: Json) -> bool:
        """False if the file holds edits that could not be read. It is then left as it is."""
        if (signature := self._signature(path)) in (None, files.get(path)):
            return True
        try:
            full = inside(self._workspace.project.root, path)
            document, _ = read_document(self._workspace, read_text(full), full)
            merge(self._workspace, document, mirrored=True)
        except PassdownError as error:
            self._workspace.tell(f"edits to a mirrored file were not taken in, and it is not being updated: {error}")
            return False
        files[path] = signature
        return True

    def take_in(self) -> None:
        """Call it inside a write."""
        kept = self._kept()
        for path in list(kept["files"]):
            self._absorb(path, kept["files"])
        self._workspace.log.set(self._name, encode(kept))

    def write_out(self) -> None:
        """The change itself is already safe, so a fault here is only reported."""
        workspace = self._workspace
        try:
            with workspace.log.write():
                kept = self._kept()
                for task_id in self._changed(kept):
                    self._refresh(f".tmp/sessions/{task_id}/context.md", "context.md", task_id, kept["files"])
                    if "workflow" in workspace.state(f"task:{task_id}").fields or workspace.log.is_forgotten(
                        f"task:{task_id}"
                    ):
                        self._refresh(SESSION, "session.json", task_id, kept["files"])
                workspace.log.set(self._name, encode({**kept, "position": workspace.log.last_seq()}))
        except (PassdownError, OSError) as error:
            workspace.tell(f"the change is stored, but the mirrored files were not updated: {error}")

    def _changed(self, kept: Json) -> list[str]:
        log, mirrored = self._workspace.log, [path.split("/")[2] for path in kept["files"] if path != SESSION]
        if not kept["position"]:
            return task_view.started(log.db)[::-1]
        changed = []
        for kind, _, name in (subject.partition(":") for subject in log.subjects_after(kept["position"])):
            if kind == "task":
                changed.append(name)
            elif found := note_view.get(log.db, name):
                changed += filter(None, [from_view(found[2]).task])
            elif log.is_forgotten(f"{kind}:{name}"):  # its task is no longer known, and its text may be in any file
                changed = mirrored + changed
        return list(dict.fromkeys(changed))

    def _refresh(self, path: str, format: str, task_id: str, files: Json) -> None:
        workspace = self._workspace
        if workspace.log.is_forgotten(f"task:{task_id}"):
            full = inside(workspace.project.root, path)
            if path in files and os.path.exists(full) and (path != SESSION or task_id in read_text(full)):
                os.remove(full)
        elif self._is_mirrored(task_id, path in files) and self._absorb(path, files):
            exported = export_one(workspace, format, task_id)
            remember_version(workspace, exported.documents[0])
            write_file(inside(workspace.project.root, path), exported.text, durable=False)
            files[path] = self._signature(path)

    def _is_mirrored(self, task_id: str, has_file: bool) -> bool:
        """An agent that reads the files would take a task of the backlog for work in hand."""
        state = self._workspace.state(f"task:{task_id}")
        return state.made is not None and (has_file or state.status != task_view.LATER)
