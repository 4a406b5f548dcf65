"""Recent conversations on this machine, and what the harnesses remember by themselves."""

from __future__ import annotations

import builtins
import os
import time
from collections.abc import Callable
from contextlib import suppress
from functools import cache

from passdown.activity.conversation import Conversation, account
from passdown.activity.exclusions import KeptOut
from passdown.base.clock import DAY
from passdown.base.errors import AmbiguousId, NotFound
from passdown.base.ids import the_one
from passdown.base.refs import MAIN_LINES
from passdown.base.strings import clip, slug
from passdown.brief.work import Known, Work
from passdown.display.told import Told, told
from passdown.harnesses import builtin, registry
from passdown.memory.note import Note
from passdown.memory.notes.proposal import Proposal
from passdown.memory.notes.roles import Roles
from passdown.memory.notes.writing import Notes
from passdown.memory.task import Task
from passdown.memory.tasks.writing import Tasks
from passdown.memory.workspace import Workspace
from passdown.past.archive import Archive
from passdown.past.recall import item


class Conversations:
    def __init__(self, workspace: Workspace, subject: Callable[[str], object]) -> None:
        """`subject` gives whatever has an id."""
        self._workspace, self._subject = workspace, subject

    def list(self, limit: int = 20, *, all: bool = False) -> builtins.list[Conversation]:
        """Those that changed or investigated something, or all that hooks heard from; the latest first."""
        if not self._workspace.may_recall():
            return []
        work = self._work(limit)
        return work.described(self._all(work, limit) if all else work.latest())

    @property
    def _since(self) -> float:
        return time.time() - self._workspace.settings.trail_days * DAY

    def _work(self, limit: int) -> Work:
        return Work(self._workspace, self._since, limit)

    def _all(self, work: Work, limit: int) -> builtins.list[Known]:
        if not self._workspace.may_recall():
            return []
        gone, states = KeptOut(self._workspace.project).agents, self._workspace.trail.heard_from(self._since, limit)
        heard = {id: state for id, state in states if state.harness and gone.isdisjoint((id, state.parent))}
        return sorted((heard | dict(work.latest())).items(), key=lambda known: -known[1].seen)[:limit]

    def get(self, id: str) -> Conversation:
        """By its id here, or by its id in the past."""
        work, wanted = self._work(1000), self._instance(id) or id.lower()
        found = [known for known in self._all(work, 1000) if wanted and known[0].startswith(wanted)]
        missing = f"no recent conversation has the id {id!r}; `passdown resume` lists them"
        return work.described([the_one(id, found, listed=(key[:12] for key, _ in found[:5]), missing=missing)])[0]

    def _instance(self, id: str) -> str | None:
        with suppress(AmbiguousId), Archive(self._workspace).reading() as past:
            return found[0].instance if past and len(id) >= 8 and (found := item.lookup(past, id)) else None
        return None

    def told(self, id: str) -> builtins.list[Told]:
        """What hooks told it, in order."""
        memories = {note.id: note for note in self.memories()}

        def words_of(id: str) -> str | None:
            with suppress(NotFound):
                found = memories.get(id) or self._subject(id)
                return f"- {found.kind}: {clip(found.text, 400)}" if isinstance(found, Note | Proposal) else None
            return None

        return told(self._workspace, self.get(id).id, cache(words_of))

    def to_task(self, id: str, feature: str | None = None) -> Task:
        """Share a conversation's state with the team, as a task whose exit criteria are what it left open."""
        work = self.get(id)
        failing = [*[work.command] * (work.passed is False), *work.also_failing]
        criteria = [*work.todos, *(f"`{check}` passes" for check in failing)]
        name = feature or slug(work.branch if work.branch and work.branch not in MAIN_LINES else "") or "resumed-work"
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
