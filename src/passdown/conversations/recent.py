"""Recent conversations on this machine, and what the harnesses remember by themselves."""

from __future__ import annotations

import builtins
import os
import time

from passdown.activity.conversation import Conversation, account
from passdown.base.clock import DAY
from passdown.base.errors import AmbiguousId, NotFound
from passdown.base.ids import the_one
from passdown.base.text import clip, slug
from passdown.brief.work import Work
from passdown.harnesses import builtin, registry
from passdown.memory.note import Note
from passdown.memory.notes import Notes
from passdown.memory.roles import Roles
from passdown.memory.task import Task
from passdown.memory.tasks import Tasks
from passdown.memory.workspace import Workspace


class Conversations:
    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace

    def list(self, limit: int = 20) -> builtins.list[Conversation]:
        """Those that changed or investigated something, the latest first."""
        work = self._work(limit)
        return work.described(work.latest())

    def _work(self, limit: int) -> Work:
        return Work(self._workspace, time.time() - self._workspace.settings.trail_days * DAY, limit)

    def get(self, id: str) -> Conversation:
        work = self._work(1000)
        found = [known for known in work.latest() if id and known[0].startswith(id.lower())]
        missing = f"no recent conversation has the id {id!r}; `passdown resume` lists them"
        return work.described([the_one(id, found, listed=(key[:12] for key, _ in found[:5]), missing=missing)])[0]

    def to_task(self, id: str, feature: str | None = None) -> Task:
        """Share a conversation's state with the team, as a task whose exit criteria are what it left open."""
        work = self.get(id)
        criteria = [*work.todos, *([f"`{work.command}` passes"] if work.passed is False else [])]
        name = feature or slug(work.branch or "") or "resumed-work"
        files = [os.path.join(self._workspace.project.root, path) for path in work.files]
        return Tasks(self._workspace).create(
            name, f"Continue this work.\n{account(work)}", files=files, exit_criteria=criteria
        )

    def to_handoff(self, id: str, to_role: str | None = None) -> Note:
        work = self.get(id)
        return Roles(self._workspace).handoff(work.role, to_role, account(work))

    def memories(self) -> builtins.list[Note]:
        """The harnesses' own memories of this project. They stay personal until shared."""
        return builtin.memories(registry.known(), self._workspace.project)

    def share_memory(self, id: str, kind: str = "fact") -> Note:
        found = {note.id: note for note in self.memories() if id and note.id.startswith(id.lower())}
        if len(found) != 1:
            listed = "".join(f"\n{note.id} {clip(note.text, 60)}" for note in found.values())
            raise (
                AmbiguousId(f"{id!r} could be:{listed}")
                if found
                else NotFound(f"no harness's memory has the id {id!r}")
            )
        return Notes(self._workspace).add(kind, found.popitem()[1].text, task="", role="")
