"""The one public door. The CLI, the MCP server, the hooks and the web page all come through it."""

from __future__ import annotations

import os
from contextlib import AbstractContextManager
from functools import cached_property
from threading import RLock
from typing import TYPE_CHECKING

from passdown.api.opening import open_workspace, personal_workspace, with_teams_memory
from passdown.base.project import Project
from passdown.live.callers import Origin, whoami
from passdown.live.calls import Calls
from passdown.store.sqlite import WAIT_SECONDS

if TYPE_CHECKING:
    from collections.abc import Callable, Iterable, Sequence
    from typing import Self

    from passdown.activity.activity import Activity, Reply
    from passdown.api.past import Past
    from passdown.api.reflection import Reflection
    from passdown.api.storage import Storage
    from passdown.api.workflows import Workflows
    from passdown.base.settings import Settings
    from passdown.base.values import Json
    from passdown.brief.material import Brief
    from passdown.check.checking import Checked
    from passdown.display.conversations import Conversations
    from passdown.display.inquiry import Story, Why
    from passdown.display.overview import Overview
    from passdown.display.review import Concern
    from passdown.display.rules import RuleRecord
    from passdown.install.setup import Setup
    from passdown.learn.inbox import Inbox
    from passdown.learn.learning import Learning
    from passdown.learn.lessons import Lessons
    from passdown.memory.claims import Claims
    from passdown.memory.history import History
    from passdown.memory.links.linking import Links
    from passdown.memory.note import Note
    from passdown.memory.notes.roles import Roles
    from passdown.memory.notes.writing import Notes
    from passdown.memory.task import Task
    from passdown.memory.tasks.writing import Tasks
    from passdown.memory.workspace import Workspace
    from passdown.past.looking_up import Found
    from passdown.replay.rehearsal import Rehearsal
    from passdown.replay.replaying import Replay
    from passdown.search.hit import Hit
    from passdown.search.searcher import Searcher


class Passdown:
    """A project's memory. Its parts load on first use."""

    def __init__(self, project: Project, *, wait: float = WAIT_SECONDS, in_hook: bool = False) -> None:
        """`in_hook` forgives bad settings, and leaves slow upkeep to a later command."""
        self.project = project
        self._wait, self._in_hook = wait, in_hook
        self._calls = Calls()
        self._opening = RLock()  # threads must share one of each workspace
        self._shared: Workspace | None = None
        self._own: Workspace | None = None

    @property
    def notices(self) -> list[str]:
        """What a writer should be told, such as that a secret was masked."""
        return self._calls.notices

    @notices.setter
    def notices(self, notices: list[str]) -> None:
        self._calls.notices[:] = notices

    @classmethod
    def open(cls, path: str | os.PathLike[str] = ".") -> Self:
        """The memory of the project that holds the folder. Its store is made by the first write."""
        return cls(Project(path))

    def close(self) -> None:
        for workspace in filter(None, (self._shared, self._own)):
            workspace.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def acting(self, origin: Origin, notices: list[str] | None = None) -> AbstractContextManager[None]:
        """For ways in: this thread's or task's calls inside the block come from the origin. Given a list, their
        notices go there."""
        return self._calls.of(origin, notices)

    @property
    def _workspace(self) -> Workspace:
        with self._opening:
            self._shared = self._shared or open_workspace(self.project, self._calls, self._wait, in_hook=self._in_hook)
            return self._shared

    @property
    def _personal(self) -> Workspace:
        with self._opening:
            self._own = self._own or personal_workspace(self._workspace, self._calls, self._wait, in_hook=self._in_hook)
            return self._own

    @cached_property
    def _claims(self) -> Claims:
        from passdown.memory.claims import Claims

        return Claims(self._workspace)

    @cached_property
    def _searcher(self) -> Searcher:
        from passdown.search.searcher import Searcher

        return Searcher(self._workspace, self._personal)

    @property
    def settings(self) -> Settings:
        return self._workspace.settings

    @cached_property
    def notes(self) -> Notes:
        from passdown.memory.notes.writing import Notes

        return Notes(self._workspace)

    @cached_property
    def personal(self) -> Notes:
        """The user's own notes, for all of their projects. They are never synced or exported."""
        from passdown.memory.notes.writing import Notes

        return Notes(self._personal, personal=True)

    @cached_property
    def tasks(self) -> Tasks:
        from passdown.memory.tasks.writing import Tasks

        return Tasks(self._workspace)

    @cached_property
    def roles(self) -> Roles:
        from passdown.memory.notes.roles import Roles

        return Roles(self._workspace)

    @cached_property
    def workflows(self) -> Workflows:
        from passdown.api.workflows import Workflows

        return Workflows(self._workspace, self._personal)

    @cached_property
    def history(self) -> History:
        from passdown.harnesses.registry import full_name
        from passdown.memory.history import History

        return History(self._workspace, self._personal, full_name)

    @cached_property
    def conversations(self) -> Conversations:
        from passdown.display.conversations import Conversations

        return Conversations(self._workspace, self._subject)

    def _subject(self, id: str) -> object:
        from passdown.display.inquiry import story

        return story(self._workspace, self.history, id, None, asked=False).subject

    @cached_property
    def reflection(self) -> Reflection:
        from passdown.api.reflection import Reflection

        return Reflection(self._workspace)

    @cached_property
    def lessons(self) -> Lessons:
        from passdown.learn.lessons import Lessons

        return Lessons(self._workspace, self.reflection)

    @cached_property
    def learning(self) -> Learning:
        from passdown.learn.learning import Learning

        return Learning(self._workspace)

    @cached_property
    def inbox(self) -> Inbox:
        from passdown.learn.inbox import Inbox

        return Inbox(self._workspace, self.lessons.refresh, lambda: self._personal)

    @cached_property
    def past(self) -> Past:
        from passdown.api.past import Past
        from passdown.past.archive import Archive

        return Past(Archive(self._workspace))

    @cached_property
    def storage(self) -> Storage:
        from passdown.api.storage import Storage

        return Storage(self._workspace)

    @cached_property
    def links(self) -> Links:
        """Other projects' memories, which are read-only here."""
        from passdown.memory.links.linking import Links

        return Links(self._workspace)

    @cached_property
    def setup(self) -> Setup:
        from passdown.install.setup import Setup

        return Setup(self.project, lambda: self._workspace, lambda: self.brief().crowding)

    def brief(
        self,
        *,
        role: str | None = None,
        task: str | None = None,
        query: str | None = None,
        budget: int | None = None,
        explain: bool = False,
    ) -> Brief:
        """What an agent should know, within the budget. A role or task that is not given is restored, never guessed.

        With `explain` it also says why notes that were never weighed are out.
        """
        from passdown.brief.make import make_brief

        self._say_if_unfetched()
        made = make_brief(self._workspace, self._personal, role=role, task=task, query=query, budget=budget)
        if not explain:
            return made
        from passdown.brief.absent import explained

        return explained(self._workspace, made)

    def _say_if_unfetched(self) -> None:
        if not self.project.in_use:
            from passdown.install.fresh_clone import HOW, awaits_memory

            self.notices += [HOW] * awaits_memory(self.project)

    def rehearse(
        self,
        harness: str,
        prompt: str = "",
        *,
        role: str | None = None,
        task: str | None = None,
        query: str | None = None,
        budget: int | None = None,
    ) -> Rehearsal:
        """What a new conversation in that harness would be told at its start, and at that first prompt."""
        from passdown.replay.rehearsal import Asked, rehearse

        return rehearse(self._workspace, self._personal, self._calls, harness, prompt, Asked(role, task, query, budget))

    def why_unbriefed(self, note: Note, harness: str) -> str | None:
        """Why a new conversation in that harness would not be told an open note at its start, if it would not."""
        from passdown.replay.rehearsal import unbriefed

        return unbriefed(self._workspace, note, self.rehearse(harness))

    def doubts(self, notes: Sequence[Note]) -> dict[str, list[str]]:
        """For a list of notes, by id: marks on those that may be stale, or that disagree with another."""
        from passdown.display.review import doubts

        return doubts(self._workspace, notes)

    def knows(self, id: str) -> bool:
        """Whether `show` would find something by that id."""
        from passdown.display.inquiry import knows

        return knows(self._workspace, self.history, id)

    def look_up(
        self,
        query: str,
        limit: int = 10,
        *,
        kind: str | None = None,
        task: str | None = None,
        role: str | None = None,
        closed: bool = False,
    ) -> Found:
        """Search as a person expects it: also by id and by part of a word, titles first, and by default only what is
        open.
        """
        from passdown.past.looking_up import Narrowed, look_up

        return look_up(
            self._workspace, self._personal, self._searcher, query, limit, Narrowed(kind, task, role, closed)
        )

    def search(
        self,
        query: str,
        limit: int = 10,
        *,
        kind: str | None = None,
        task: str | None = None,
        role: str | None = None,
        all: bool = False,
        files: Iterable[str] = (),
    ) -> list[Hit]:
        """Notes, tasks and text artifacts, then the past; each best first. Any text is a valid query."""
        from passdown.past.everywhere import search

        return search(
            self._workspace, self._searcher, query, limit, kind=kind, task=task, role=role, all=all, files=files
        )

    def why(self, place: str, limit: int = 8) -> Why:
        """The notes, commits and conversations behind `PATH`, `PATH:LINE` or `PATH:FUNCTION`."""
        from passdown.display.inquiry import why_of

        return why_of(self._workspace, place, limit)

    def use_semantic_search(self, on: bool, model: str | None = None) -> int:
        """Turn search by meaning on or off for this user. On fetches the model. Returns the notes indexed."""
        from passdown.past.everywhere import switch_meaning

        return switch_meaning(self._workspace, self._searcher, on, model)

    def show(self, id: str, *, budget: int | None = None) -> Story:
        """A note or a task, with every event that made it what it is; or, within the budget, an item of the past."""
        from passdown.display.inquiry import story

        return story(self._workspace, self.history, id, budget)

    def notes_with(self, id: str) -> Notes:
        """`notes` or `personal`, whichever holds the note."""
        return self.personal if self.history.is_personal(id) else self.notes

    def forget(self, id: str) -> list[str]:
        """Erase a note, a task with its notes, or an item of the past, for good. Returns the ids erased."""
        from passdown.erasing.forget import forget

        return forget(self._workspace, self.history, id)

    def handoff(
        self,
        from_role: str | None = None,
        to_role: str | None = None,
        text: str | None = None,
        *,
        task: str | None = None,
    ) -> Note:
        """`handoff(text)` is for whoever comes next, and `handoff(from_role, to_role, text)` for a role."""
        if text is None and to_role is None:
            from_role, text = None, from_role
        return self.roles.handoff(from_role, to_role, text or "", task=task)

    def claim(self, task: str, *, force: bool = False, minutes: float | None = None) -> Task:
        """Take a lease on a task. Of many who try at once, one gets it, and the rest get a Conflict that names them."""
        return self.tasks.get(self._claims.claim(task, force=force, minutes=minutes))

    def claim_next(self, *, label: str | None = None, minutes: float | None = None) -> Task | None:
        """Claim the backlog's first ready task, if any. Of many who call at once, each gets another."""
        from passdown.memory.tasks.backlog import claim_next

        return self.tasks.get(claimed) if (claimed := claim_next(self._workspace, label, minutes)) else None

    def release(self, task: str, *, force: bool = False) -> Task:
        return self.tasks.get(self._claims.release(task, force=force))

    def focus(self, task: str | None) -> Task | None:
        """Make a task the one in hand for this conversation, or with None no task."""
        return self.tasks.get(focused) if (focused := self._claims.focus(task)) else None

    def status(self, limit: int = 5) -> Overview:
        """The latest open tasks, handoffs, failures and conversations, and what to do next."""
        from passdown.display.overview import overview

        self._say_if_unfetched()
        return overview(self._workspace, self.conversations.list(limit), limit)

    def review(self, limit: int = 50, *, patient: bool = True) -> list[Concern]:
        """Stale, conflicting, duplicate, long-open, idle and unheeded notes, and pins that no longer fit.

        Unless `patient`, many new notes are compared in the background, and a notice says so.
        """
        from passdown.brief.make import unshown_pins
        from passdown.display.review import review

        return review(self._workspace, limit, unshown_pins(self._workspace, self._personal), patient=patient)

    def check(
        self,
        diff: str | None = None,
        *,
        base: str | None = None,
        staged: bool = False,
        harness: str | None = None,
        answer: str | None = None,
    ) -> Checked:
        """Apply the rules to a unified diff, or else to the work tree's changes since HEAD or where it left `base`.

        Judged rules and decisions need a `harness` to ask, or a model's `answer` to `check_packet`.
        """
        from passdown.check import changes, checking

        change = changes.read(self.project, diff, base, staged)
        with with_teams_memory(self._workspace) as workspace:
            return checking.check(workspace, change, harness, answer)

    def check_packet(self, diff: str | None = None, *, base: str | None = None, staged: bool = False) -> str:
        """What `check` asks a model. Empty if there is nothing to judge."""
        from passdown.check import changes, checking

        change = changes.read(self.project, diff, base, staged)
        with with_teams_memory(self._workspace) as workspace:
            return checking.packet(workspace, change)

    def check_turn(self, conversation: str, entry: int) -> None:
        """For the process that a hook starts at hand-back."""
        from passdown.check.checking import check_turn

        check_turn(self._workspace, conversation, entry)

    def rules(self, id: str | None = None) -> list[RuleRecord]:
        """The rules that act, with their evidence and what they have done here. One whole `id` brings its firings."""
        from passdown.display.rules import records

        return records(self._workspace, id)

    def replay(self, days: int | None = None, *, trial: Note | None = None) -> Replay:
        """What today's rules, or one `trial` note, would have done in past conversations. It changes nothing."""
        from passdown.replay.replaying import replay

        return replay(self._workspace, days, trial)

    def whoami(self) -> Json:
        """The provenance that a write would get now, and how each dimension was resolved."""
        return whoami(self._workspace)

    def observe(
        self, harness: str, activity: Activity, meanwhile: Callable[[Reply], None] = lambda _: None
    ) -> Reply | None:
        """For hooks: take note of what an agent did, and answer. None while Passdown is off.

        `meanwhile` may be given an answer to fall back on, should time run out.
        """
        from passdown.live.responder import respond

        shared, personal = lambda: self._workspace, lambda: self._personal
        return respond(self.project, shared, personal, self._calls, harness, activity, meanwhile)
