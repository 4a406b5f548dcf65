"""Recent conversations on this machine, and what the harnesses remember by themselves."""

from __future__ import annotations

import builtins
import os
import time

from passdown.api.choosing import the_one
from passdown.base.clock import DAY
from passdown.base.errors import AmbiguousId, NotFound
from passdown.base.text import clip, slug
from passdown.harnesses import builtin
from passdown.memory import continuity
from passdown.memory.continuity import Conversation
from passdown.memory.ledger import Ledger
from passdown.memory.note import Note
from passdown.memory.notes import Notes
from passdown.memory.roles import Roles
from passdown.memory.task import Task
from passdown.memory.tasks import Tasks


def account(work: Conversation) -> str:
    """Where a conversation stopped, in full."""
    result = {True: "passed", False: "failed", None: "result unknown"}[
        work.passed
    ] + "; files were edited after it" * work.edited_since
    lines = [
        work.message,
        f"Edited{', then committed' * work.committed}: {', '.join(work.files)}" if work.files else None,
        work.command and f"Last check: {work.command} ({result})",
        *(f"Also failed when last run: {name}" for name in work.also_failing),
        *(f"To do: {todo}" for todo in work.todos),
        work.summary and f"Summary at its last compaction: {work.summary}",
    ]
    return "\n".join(filter(None, lines))


class Conversations:
    def __init__(self, ledger: Ledger) -> None:
        self._ledger = ledger

    def list(self, limit: int = 20) -> builtins.list[Conversation]:
        """Those that changed something, the latest first."""
        recent = self._ledger.trail.worked(time.time() - self._ledger.settings.trail_days * DAY, limit=limit)
        return [continuity.conversation(id, state) for id, state in recent]

    def get(self, id: str) -> Conversation:
        found = [work for work in self.list(1000) if id and work.id.startswith(id.lower())]
        missing = f"no recent conversation has the id {id!r}; `passdown resume` lists them"
        return the_one(id, found, listed=(work.id[:12] for work in found[:5]), missing=missing)

    def to_task(self, id: str, feature: str | None = None) -> Task:
        """Share a conversation's state with the team, as a task whose exit criteria are what it left open."""
        work = self.get(id)
        criteria = [*work.todos, *([f"`{work.command}` passes"] if work.passed is False else [])]
        name = feature or slug(work.branch or "") or "resumed-work"
        files = [os.path.join(self._ledger.project.root, path) for path in work.files]
        return Tasks(self._ledger).create(
            name, f"Continue this work.\n{account(work)}", files=files, exit_criteria=criteria
        )

    def to_handoff(self, id: str, to_role: str) -> Note:
        work = self.get(id)
        return Roles(self._ledger).handoff(work.role or "engineer", to_role, account(work))

    def memories(self) -> builtins.list[Note]:
        """The harnesses' own memories of this project. They stay personal until shared."""
        return builtin.memories(self._ledger.project)

    def share_memory(self, id: str, kind: str = "fact") -> Note:
        found = {note.id: note for note in self.memories() if id and note.id.startswith(id.lower())}
        if len(found) != 1:
            listed = "".join(f"\n{note.id} {clip(note.text, 60)}" for note in found.values())
            raise (
                AmbiguousId(f"{id!r} could be:{listed}")
                if found
                else NotFound(f"no harness's memory has the id {id!r}")
            )
        return Notes(self._ledger).add(kind, found.popitem()[1].text, task="", role="")
