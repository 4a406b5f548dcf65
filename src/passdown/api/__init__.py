"""The one public door. The CLI, the MCP server, the hooks and the web page all come through it."""

from __future__ import annotations

import os
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property

from passdown.api.callers import Origin, resolve
from passdown.api.opening import open_ledger, personal_ledger
from passdown.base.hints import TYPE_CHECKING
from passdown.base.project import Project
from passdown.store.sqlite import WAIT_SECONDS

if TYPE_CHECKING:
    from typing import Self

    from passdown.api.conversations import Conversations
    from passdown.api.history import History, Story
    from passdown.api.lessons import Lessons
    from passdown.api.overview import Overview
    from passdown.api.reflection import Reflection
    from passdown.api.searching import Searcher
    from passdown.api.setup import Setup
    from passdown.api.storage import Storage
    from passdown.api.workflows import Workflows
    from passdown.base.settings import Settings
    from passdown.base.values import Json
    from passdown.brief.material import Brief
    from passdown.memory.activity import Activity, Reply
    from passdown.memory.finder import Hit
    from passdown.memory.ledger import Caller, Ledger
    from passdown.memory.note import Note
    from passdown.memory.notes import Notes
    from passdown.memory.review import Concern
    from passdown.memory.roles import Roles
    from passdown.memory.task import Task
    from passdown.memory.tasks import Tasks
    from passdown.memory.working import Working


class Passdown:
    """A project's memory. Its parts load on first use.

    `notices` collects what a writer should be told, such as that a secret was masked.
    """

    def __init__(self, project: Project, *, wait: float = WAIT_SECONDS) -> None:
        self.project = project
        self.notices: list[str] = []
        self._wait = wait
        self._origin = Origin()
        self._known: Caller | None = None

    @classmethod
    def open(cls, path: str | os.PathLike[str] = ".") -> Self:
        """The memory of the project that holds the folder. Its store is made by the first write."""
        return cls(Project(path))

    def close(self) -> None:
        for name in ("_ledger", "_personal"):
            if ledger := self.__dict__.get(name):
                ledger.log.close()
                ledger.trail.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    @contextmanager
    def acting(self, origin: Origin) -> Iterator[None]:
        """For ways in: the calls inside the block come from this origin."""
        outer, self._origin, self._known = self._origin, origin, None
        try:
            yield
        finally:
            self._origin, self._known = outer, None

    def _caller(self) -> Caller:
        if self._known is None:
            self._known = resolve(self._ledger, self._origin)
        return self._known

    @cached_property
    def _ledger(self) -> Ledger:
        return open_ledger(self.project, self._caller, self.notices, self._wait)

    @cached_property
    def _personal(self) -> Ledger:
        return personal_ledger(self._ledger, self._wait)

    @cached_property
    def _working(self) -> Working:
        from passdown.memory.working import Working

        return Working(self._ledger)

    @cached_property
    def _searcher(self) -> Searcher:
        from passdown.api.searching import Searcher

        return Searcher(self._ledger, self._personal)

    @property
    def settings(self) -> Settings:
        return self._ledger.settings

    @cached_property
    def notes(self) -> Notes:
        from passdown.memory.notes import Notes

        return Notes(self._ledger)

    @cached_property
    def personal(self) -> Notes:
        """The user's own notes, for all of their projects. They are never synced or exported."""
        from passdown.memory.notes import Notes

        return Notes(self._personal, personal=True)

    @cached_property
    def tasks(self) -> Tasks:
        from passdown.memory.tasks import Tasks

        return Tasks(self._ledger)

    @cached_property
    def roles(self) -> Roles:
        from passdown.memory.roles import Roles

        return Roles(self._ledger)

    @cached_property
    def workflows(self) -> Workflows:
        from passdown.api.workflows import Workflows

        return Workflows(self._ledger, self._personal)

    @cached_property
    def history(self) -> History:
        from passdown.api.history import History

        return History(self._ledger, self._personal)

    @cached_property
    def conversations(self) -> Conversations:
        from passdown.api.conversations import Conversations

        return Conversations(self._ledger)

    @cached_property
    def reflection(self) -> Reflection:
        from passdown.api.reflection import Reflection

        return Reflection(self._ledger)

    @cached_property
    def lessons(self) -> Lessons:
        from passdown.api.lessons import Lessons

        return Lessons(self._ledger, self.reflection)

    @cached_property
    def storage(self) -> Storage:
        from passdown.api.storage import Storage

        return Storage(self._ledger)

    @cached_property
    def setup(self) -> Setup:
        from passdown.api.setup import Setup

        return Setup(self.project, lambda: self._ledger)

    def brief(
        self, *, role: str | None = None, task: str | None = None, query: str | None = None, budget: int | None = None
    ) -> Brief:
        """What an agent should know, within the budget. A role or task that is not given is restored, never guessed."""
        from passdown.api.briefing import make_brief

        return make_brief(self._ledger, self._personal, role=role, task=task, query=query, budget=budget)

    def search(
        self,
        query: str,
        limit: int = 10,
        *,
        kind: str | None = None,
        task: str | None = None,
        role: str | None = None,
        all: bool = False,
    ) -> list[Hit]:
        """Notes, tasks and text artifacts, best first. Any text is a valid query."""
        return self._searcher.search(query, limit, kind=kind, task=task, role=role, all=all)

    def use_semantic_search(self, on: bool, model: str | None = None) -> int:
        """Turn search by meaning on or off for this user. On fetches the model. Returns the notes indexed."""
        return self._searcher.switch(on, model)

    def show(self, id: str) -> Story:
        """A note or a task, with every event that made it what it is."""
        return self.history.story(id)

    def notes_with(self, id: str) -> Notes:
        """`notes` or `personal`, whichever holds the note."""
        from passdown.memory.lookup import note_ids

        return (
            self.personal if not note_ids(self._ledger.current, id) and note_ids(self._personal.log, id) else self.notes
        )

    def forget(self, id: str) -> list[str]:
        """Erase a note, or a task with its notes, from every file of the store. Returns the ids erased."""
        from passdown.memory.forgetting import forget

        return forget(*self.history.locate(id))

    def handoff(self, from_role: str, to_role: str, text: str, *, task: str | None = None) -> Note:
        return self.roles.handoff(from_role, to_role, text, task=task)

    def claim(self, task: str, *, force: bool = False, minutes: float | None = None) -> Task:
        """Take a lease on a task. Of many who try at once, one gets it, and the rest get a Conflict that names them."""
        return self.tasks.get(self._working.claim(task, force=force, minutes=minutes))

    def release(self, task: str, *, force: bool = False) -> Task:
        return self.tasks.get(self._working.release(task, force=force))

    def focus(self, task: str | None) -> Task | None:
        """Make a task the one in hand for this conversation, or with None no task."""
        return self.tasks.get(focused) if (focused := self._working.focus(task)) else None

    def status(self, limit: int = 5) -> Overview:
        """The latest open tasks, handoffs, failures and conversations, and what to do next."""
        from passdown.api.overview import overview

        return overview(self._ledger, limit)

    def review(self, limit: int = 50) -> list[Concern]:
        """Stale, conflicting, duplicate and long-open notes."""
        from passdown.memory.review import review

        self._ledger.log.catch_up()
        return review(self._ledger, limit)

    def whoami(self) -> Json:
        """The provenance that a write would get now, and how each dimension was resolved."""
        caller, workset = self._caller(), self._working.workset()
        identity = caller.identify()
        own = {"team_role": caller.role, "focus": workset.focus, "claims": list(workset.claims)}
        return {"harness": None, "instance": None, **identity.provenance, "outcomes": identity.outcomes, **own}

    def observe(self, harness: str, activity: Activity) -> Reply | None:
        """For hooks: take note of what an agent did, and answer. None while Passdown is off."""
        from passdown.api.attending import attend

        return attend(self, harness, activity)
