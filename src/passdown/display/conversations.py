"""Recent conversations on this machine, and what the harnesses remember by themselves."""

from __future__ import annotations

import builtins
import os
import time
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from itertools import islice

from passdown.activity.conversation import Conversation, account
from passdown.activity.exclusions import KeptOut
from passdown.base.clock import DAY, stamp
from passdown.base.errors import AmbiguousId, NotFound, StoreError
from passdown.base.ids import the_one
from passdown.base.refs import MAIN_LINES
from passdown.base.strings import clip, slug
from passdown.brief.work import Known, Work
from passdown.display.told import Told, told
from passdown.harnesses import builtin, registry
from passdown.memory.branches import Branches
from passdown.memory.note import Note
from passdown.memory.notes.proposal import Proposal
from passdown.memory.notes.writing import Notes
from passdown.memory.task import Task
from passdown.memory.tasks.writing import Tasks
from passdown.memory.workspace import Workspace
from passdown.past import access
from passdown.past.archive import Archive
from passdown.past.recall import item
from passdown.past.recall.item import PastItem


class Conversations:
    def __init__(self, workspace: Workspace, subject: Callable[[str], object]) -> None:
        """`subject` gives whatever has an id."""
        self._workspace, self._subject = workspace, subject

    def list(self, limit: int = 20, *, all: bool = False) -> builtins.list[Conversation]:
        """Those that changed or investigated something, or all that hooks heard from; the latest first."""
        if not self._workspace.may_recall():
            return []
        work = self._work(limit)
        return self._named(work.described(self._all(work, limit) if all else work.latest()))

    def _named(self, found: builtins.list[Conversation]) -> builtins.list[Conversation]:
        with suppress(StoreError), access.reading(self._workspace) as past:
            rows = {each.id: row.id for each in found if past for row in past.of_instance(each.id)}
            return [each._replace(transcript_id=rows.get(each.id)) for each in found]
        return found

    def older(self, limit: int = 20) -> builtins.list[PastItem]:
        """Those that only the past has, the latest first, without their text."""
        archive, recent = Archive(self._workspace), {id for id, _ in self._all(self._work(1000), 1000)}
        with access.reading(self._workspace) as past:
            rows = (row for row in (past.newest("conversation") if past else ()) if row.instance not in recent)
            return [
                PastItem(row.id, row.kind, row.title, stamp(max(row.at, 0)), row.author, None, "")
                for row in islice(filter(archive.may_see, rows), limit)
            ]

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
        one = the_one(id, found, listed=(key[:12] for key, _ in found[:5]), missing=missing)
        return self._named(work.described([one]))[0]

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

    def _writing_for(self, work: Conversation) -> Workspace:
        """On the conversation's own branch, unless that has ended."""
        branches = Branches(self._workspace)
        if work.branch and branches.standing(work.branch, work.last_active) in ("unmerged", "under", "unknown"):
            return self._workspace.on_branch(branches.name_of(work.branch))
        return self._workspace

    def to_task(self, id: str, feature: str | None = None, *, goal: str | None = None) -> Task:
        """Share a conversation's state with the team, as a task whose exit criteria are what it left open.

        Doing so again brings that task up to date.
        """
        work = self.get(id)
        failing = [*[work.command] * (work.passed is False), *work.also_failing]
        criteria = [*work.todos, *(f"`{check}` passes" for check in failing)]
        name = feature or slug(work.branch if work.branch and work.branch not in MAIN_LINES else "") or "resumed-work"
        files = [os.path.join(self._workspace.project.root, path) for path in work.files]
        tasks, source = Tasks(workspace := self._writing_for(work)), f"From conversation {work.id[:8]}."
        about = f" on {clip(', '.join(work.files), 80)}" * bool(work.files)
        with workspace.write():
            made = next((task for task in tasks.list() if task.request.endswith(source)), None)
            title = (goal or "").strip() or (made.request.partition("\n")[0] if made else f"Continue this work{about}.")
            request = f"{title}\n{account(work)}\n{source}"
            if made:
                workspace.tell(f"it was made the task {made.id} before, so that one is brought up to date")
                return tasks.update(
                    made.id, request=request, feature=feature or None, files=files, exit_criteria=criteria
                )
            return tasks.create(name, request, files=files, exit_criteria=criteria)

    def to_handoff(self, id: str, to_role: str | None = None, *, goal: str | None = None) -> Note:
        """It replaces only an earlier handoff of the same conversation."""
        work = self.get(id)
        notes, origin = Notes(workspace := self._writing_for(work)), f"conversation {work.id[:8]}"
        text = "\n".join(filter(None, ((goal or "").strip(), account(work))))
        Branches(workspace).look()  # a merge so far must not end this handoff
        with workspace.write():
            earlier = [note for note in notes.list(kind="handoff") if note.origin == origin]
            note = notes.add("handoff", text, role=work.role or "", to=to_role or None, task="", origin=origin)
            for old in (old for old in earlier if old.id != note.id):
                notes.resolve(old.id, f"replaced by {note.short_id}")
                workspace.tell(f"it replaces {old.short_id}, the earlier handoff of this conversation")
        return note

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
