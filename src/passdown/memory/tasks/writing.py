"""Creating and changing tasks."""

from __future__ import annotations

import builtins
import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from itertools import chain, groupby, islice
from typing import TYPE_CHECKING, Unpack

from passdown.base.errors import AmbiguousId, Conflict, InvalidInput, NotFound
from passdown.base.strings import check_name, clip, slug
from passdown.memory import lookup
from passdown.memory.claims import release_of
from passdown.memory.note import Note
from passdown.memory.notes.writing import Notes, resolution
from passdown.memory.record import Delta, Record, item_key
from passdown.memory.task import STATUSES, Queued, Task, TaskSummary, from_state
from passdown.memory.tasks.backlog import Readiness, in_order
from passdown.memory.tasks.details import Details, describe
from passdown.memory.workspace import Workspace
from passdown.store import tasks as view
from passdown.store.event import Draft
from passdown.store.tasks import LATER, OPEN, STARTED

if TYPE_CHECKING:
    from passdown.memory.tasks.artifacts import Output


def _of(task_id: str, state: Record) -> Task:
    task = from_state(task_id, state)
    assert task is not None
    return task


def _check_feature(name: str) -> None:
    if "/" in name or "\\" in name or name.startswith(".") or not name.isprintable() or len(name) > 200:
        raise InvalidInput(f"the feature's name {clip(name, 80)!r} must be a short name, not a path")


class Tasks:
    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self._notes = Notes(workspace)

    def create(
        self, feature: str, request: str | None = None, *, later: bool = False, **details: Unpack[Details]
    ) -> Task:
        """With `later` it goes into the backlog, as found during the task in hand, and a title alone will do."""
        workspace = self._workspace
        feature = workspace.accept.text(feature, "the feature's name").strip()
        if request is None and later:
            feature, request = slug(feature) or "task", feature
        _check_feature(feature)
        if not isinstance(later, bool):
            raise InvalidInput("`later` must be true or false")
        delta = Delta()
        delta.init(feature=feature, request=workspace.accept.text(request, "the request"))
        with workspace.write():
            task_id = check_name(f"{slug(feature) or 'task'}-{os.urandom(4).hex()}", "the task's id")
            if later:
                from passdown.memory.tasks.situation import restore

                delta.init(status=LATER, found_in=restore(workspace).task)
            describe(self._workspace, task_id, delta, details)
            workspace.append(Draft("task.created", f"task:{task_id}", delta.data))
            return self.get(task_id)

    def _load(self, task_id: str) -> Task:
        return _of(task_id, self._workspace.state(f"task:{task_id}"))

    def get(self, id: str) -> Task:
        """The task, with its decisions."""
        task = self._load(lookup.task_id(self._workspace.current, id))
        return task._replace(decisions=self._notes.list(kind="decision", task=task.id)[::-1])

    def list(
        self, *, all: bool = False, limit: int | None = None, offset: int = 0, label: str | None = None
    ) -> builtins.list[Task]:
        """Open tasks with the backlog last, or all; the most recently changed first. Their decisions are not loaded."""
        ids = view.ids(self._workspace.current.db, open_only=not all, label=label, limit=limit, offset=offset)
        return [self._load(id) for id in ids]

    def ready(self, *, label: str | None = None, held: bool = False) -> builtins.list[Task]:
        """Tasks that are free to start, by priority: open, not blocked, not claimed, and unless `held` not on hold."""
        readiness = Readiness(self._workspace)
        states = in_order(self._workspace, label)
        return [_of(id, state) for id, state in states if not readiness.obstacle(state, ignore_hold=held)]

    def backlog(self, *, label: str | None = None, limit: int | None = None, offset: int = 0) -> builtins.list[Queued]:
        """The tasks that are not started, by priority. Of one priority, those that are ready come first."""
        readiness = Readiness(self._workspace)
        states = ((id, state) for id, state in in_order(self._workspace, label) if state.status == LATER)
        waiting = (Queued(_of(id, state), readiness.obstacle(state)) for id, state in states)
        levels = (sorted(level, key=lambda q: bool(q.obstacle)) for _, level in groupby(waiting, lambda q: q.task.rank))
        return [*islice(chain.from_iterable(levels), offset, offset + limit if limit else None)]

    def children(self, id: str) -> builtins.list[Task]:
        log = self._workspace.current
        return [self._load(child) for child in view.children(log.db, lookup.task_id(log, id))]

    def titles(self, ids: Iterable[str]) -> dict[str, str]:
        """Of those that are here: an imported task may name others that were not imported."""
        return {id: self._load(id).title for id in view.statuses(self._workspace.current.db, [*ids])}

    def output(self, id: str, path: str) -> Output:
        """The text of a file that one of its stages or steps made, if that is inside the project."""
        from passdown.memory import workflow
        from passdown.memory.tasks import artifacts

        task = self.get(id)
        run = workflow.from_state(task.id, self._workspace.state(f"task:{task.id}"))
        kept = run.artifacts_created if run else ()
        if path not in (*(each["path"] for each in kept), *(p for made in task.stage_outputs.values() for p in made)):
            raise NotFound(f"{task.id} has made no {clip(path, 200)}")
        return artifacts.read_output(self._workspace.project.root, path)

    def waiting_on(self, task: Task) -> builtins.list[str]:
        return [id for id, status in view.statuses(self._workspace.log.db, task.blocked_by).items() if status in OPEN]

    def summary(self, id: str) -> TaskSummary:
        task = self.get(id)
        counts = (len(task.completed_stages), len(task.decisions), len(task.files))
        met = sum(criterion.done for criterion in task.exit_criteria)
        return TaskSummary(
            task.id, task.feature, task.status, task.current_stage, *counts, met, len(task.exit_criteria)
        )

    @contextmanager
    def _changing(self, id: str) -> Iterator[tuple[str, Delta]]:
        with self._workspace.write():
            task_id = lookup.task_id(self._workspace.log, id)
            delta = Delta(self._workspace.state(f"task:{task_id}"))
            yield task_id, delta
            self._workspace.append(Draft("task.changed", f"task:{task_id}", delta.data))

    def update(
        self,
        id: str,
        *,
        status: str | None = None,
        request: str | None = None,
        feature: str | None = None,
        force: bool = False,
        **details: Unpack[Details],
    ) -> Task:
        """Its id stays, whatever its feature is named."""
        with self._changing(id) as (task_id, delta):
            if feature is not None:
                _check_feature(feature := self._workspace.accept.text(feature, "the feature's name").strip())
                delta.set("feature", feature)
            describe(self._workspace, task_id, delta, details)
            if request is not None:
                delta.set("request", self._workspace.accept.text(request, "the request"))
            if status is not None:
                self._set_status(task_id, delta, str(status).strip().lower().replace("-", "_").replace(" ", "_"), force)
        return self.get(task_id)

    def complete(self, id: str, *, force: bool = False, why: str | None = None) -> Task:
        """Refused while exit criteria are unmet, unless forced. It ends the task's claim and handoffs."""
        return self._close(id, "completed", self._workspace.accept.optional(why, "the reason"), force)

    def drop(self, id: str, why: str) -> Task:
        """Decide against a task. It stays on record with the reason, and no longer blocks others."""
        return self._close(id, "dropped", self._workspace.accept.text(why, "the reason"), False)

    def _close(self, id: str, status: str, why: str | None, force: bool) -> Task:
        with self._changing(id) as (task_id, delta):
            if status == "dropped" and delta.state.status == "completed":
                raise Conflict(f"{task_id} is completed, so it cannot be dropped")
            self._set_status(task_id, delta, status, force)
            if why:
                delta.set("resolution", why)
        return self.get(task_id)

    def _set_status(self, task_id: str, delta: Delta, status: str, force: bool) -> None:
        if status not in STATUSES:
            raise InvalidInput(f"{status!r} is not a status; use one of {', '.join(STATUSES)}")
        unmet = [criterion.text for criterion in self._load(task_id).exit_criteria if not criterion.done]
        unmet += delta.data.get("put", {}).get("criteria", {}).values()
        if status == "completed" and unmet and not force:
            listed = "".join(f"\n- {clip(text, 200)}" for text in unmet)
            raise Conflict(f"{task_id} has unmet exit criteria; tick them with `task check`, or use --force:{listed}")
        if status != delta.state.status:
            delta.set("resolution", None)
        delta.set("status", status)
        ending = [release_of(task_id, claim.holder)] if (claim := delta.state.claim) and status not in STARTED else []
        if status not in OPEN:
            handoffs = self._notes.list(kind="handoff", task=task_id)
            ending += [resolution(note.id, f"the task is {status}") for note in handoffs]
        self._workspace.append(*ending, bookkeeping=True)

    def complete_stage(self, id: str, stage: str, outputs: Iterable[str] = (), *, next: str | None = None) -> Task:
        """`next` names the stage that starts now."""
        stage = self._workspace.accept.text(stage, "the stage")
        with self._changing(id) as (task_id, delta):
            delta.add("stages", [stage])
            for output in self._workspace.accept.texts(outputs, "an output"):
                project = self._workspace.project  # an output need not be a file
                output = project.relative(output) if os.path.isfile(os.path.join(project.start, output)) else output
                delta.put("outputs", item_key(stage, output), [stage, output])
            delta.set("stage", self._workspace.accept.optional(next, "the next stage") or stage)
        return self.get(task_id)

    def add_decision(self, id: str, decision: str, rationale: str | None = None) -> Note:
        return self._notes.add("decision", decision, why=rationale, task=id)

    def add_file(self, id: str, *paths: str) -> Task:
        return self.update(id, files=paths)

    def check(self, id: str, *criteria: str | int, done: bool = True) -> Task:
        """Tick exit criteria, each given by its number from 1, its text, or a part that only it has."""
        with self._changing(id) as (task_id, delta):
            for criterion in criteria:
                delta.put("done", _criterion_key(delta.state.entries("criteria"), str(criterion).strip()), done)
        return self.get(task_id)


def _criterion_key(criteria: dict[str, str], wanted: str) -> str:
    keys = [key for key, text in criteria.items() if text.strip() == wanted]
    if not keys and wanted.isdecimal() and len(wanted) < 6:
        keys = list(criteria)[int(wanted) - 1 : int(wanted)] if int(wanted) else []
    elif not keys and wanted:
        keys = [key for key, text in criteria.items() if wanted.casefold() in text.casefold()]
    if len(keys) == 1:
        return keys[0]
    listed = "".join(f"\n{n}. {clip(text, 120)}" for n, text in enumerate(criteria.values(), 1)) or " it has none"
    if keys:
        raise AmbiguousId(f"{wanted!r} fits several exit criteria; give its number:{listed}")
    raise NotFound(f"the task has no exit criterion {wanted!r}:{listed}")
