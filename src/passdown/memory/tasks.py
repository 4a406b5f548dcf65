"""Creating and changing tasks."""

from __future__ import annotations

import builtins
import os
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from typing import TypedDict, Unpack

from passdown.base.errors import AmbiguousId, Conflict, InvalidInput, NotFound
from passdown.base.text import MAX_ITEMS, check_name, clip, slug
from passdown.memory import lookup
from passdown.memory.claims import Claims, release_of
from passdown.memory.note import Note
from passdown.memory.notes import Notes, resolution
from passdown.memory.record import Delta, item_key
from passdown.memory.task import STATUSES, Task, TaskSummary, from_state
from passdown.memory.workspace import Workspace
from passdown.store import tasks as view
from passdown.store.event import Draft
from passdown.store.tasks import OPEN


class Details(TypedDict, total=False):
    """Lists and maps merge with what is there; the rest replace it. None leaves a thing alone."""

    context_files: Iterable[str] | None
    reference_files: Iterable[str] | None
    files: Iterable[str] | None
    stories: Iterable[str] | None
    exit_criteria: Iterable[str] | None
    architecture: Mapping[str, object] | None  # bounded_context, module, vertical_slice
    priorities: Mapping[str, object] | None  # rice_score, wsjf_score, release_slice
    contracts: Iterable[Mapping[str, str]] | None  # type, name, path, status
    adrs: Iterable[Mapping[str, str]] | None  # id, title, path
    parent: str | None
    blocked_by: Iterable[str] | None
    unblock: Iterable[str] | None
    stage: str | None
    next_step: str | None


# Which of an entry's fields identify it.
KEYED = {"contracts": ("type", "name"), "adrs": ("id",)}


def entry_key(collection: str, entry: Mapping[str, str]) -> str:
    return item_key(*(entry.get(name, "") for name in KEYED[collection]))


def field_name(label: str) -> str:
    """`Bounded Context` and `boundedContext` are both `bounded_context`."""
    spaced = "".join(f" {b}" if a.islower() and b.isupper() else b for a, b in zip(f" {label}", label, strict=False))
    return slug(spaced, 80).replace("-", "_")


class Tasks:
    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self._notes = Notes(workspace)

    def create(self, feature: str, request: str, **details: Unpack[Details]) -> Task:
        workspace = self._workspace
        feature = workspace.accept.text(feature, "the feature's name").strip()
        if (
            "/" in feature
            or "\\" in feature
            or feature.startswith(".")
            or not feature.isprintable()
            or len(feature) > 200
        ):
            raise InvalidInput(f"the feature's name {clip(feature, 80)!r} must be a short name, not a path")
        delta = Delta()
        delta.init(feature=feature, request=workspace.accept.text(request, "the request"))
        with workspace.write():
            task_id = check_name(f"{slug(feature) or 'task'}-{os.urandom(4).hex()}", "the task's id")
            self._describe(task_id, delta, details)
            workspace.append(Draft("task.created", f"task:{task_id}", delta.data))
            return self.get(task_id)

    def _load(self, task_id: str) -> Task:
        task = from_state(task_id, self._workspace.state(f"task:{task_id}"))
        assert task is not None
        return task

    def get(self, id: str) -> Task:
        """The task, with its decisions."""
        task = self._load(lookup.task_id(self._workspace.current, id))
        return task._replace(decisions=self._notes.list(kind="decision", task=task.id)[::-1])

    def list(self, *, all: bool = False, limit: int | None = None, offset: int = 0) -> builtins.list[Task]:
        """Open tasks, or all, the most recently changed first. Their decisions are not loaded."""
        return [
            self._load(id) for id in view.ids(self._workspace.current.db, open_only=not all, limit=limit, offset=offset)
        ]

    def ready(self) -> builtins.list[Task]:
        """Tasks that are free to start: open, not blocked, not claimed."""
        return [t for t in self.list() if t.status == "in_progress" and not t.claim and not self.waiting_on(t)]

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
        force: bool = False,
        **details: Unpack[Details],
    ) -> Task:
        with self._changing(id) as (task_id, delta):
            self._describe(task_id, delta, details)
            if request is not None:
                delta.set("request", self._workspace.accept.text(request, "the request"))
            if status is not None:
                self._set_status(task_id, delta, str(status).strip().lower().replace("-", "_").replace(" ", "_"), force)
        return self.get(task_id)

    def complete(self, id: str, *, force: bool = False) -> Task:
        """Refused while exit criteria are unmet, unless forced. It ends the task's claim and handoffs."""
        return self.update(id, status="completed", force=force)

    def _set_status(self, task_id: str, delta: Delta, status: str, force: bool) -> None:
        if status not in STATUSES:
            raise InvalidInput(f"{status!r} is not a status; use one of {', '.join(STATUSES)}")
        unmet = [criterion.text for criterion in self._load(task_id).exit_criteria if not criterion.done]
        unmet += delta.data.get("put", {}).get("criteria", {}).values()
        if status == "completed" and unmet and not force:
            listed = "".join(f"\n- {clip(text, 200)}" for text in unmet)
            raise Conflict(f"{task_id} has unmet exit criteria; tick them with `task check`, or use --force:{listed}")
        delta.set("status", status)
        if status not in OPEN:
            ending = [
                resolution(note.id, f"the task is {status}") for note in self._notes.list(kind="handoff", task=task_id)
            ]
            if claim := delta.state.claim:
                ending.append(release_of(task_id, claim.holder))
            self._workspace.append(*ending, bookkeeping=True)

    def complete_stage(self, id: str, stage: str, outputs: Iterable[str] = (), *, next: str | None = None) -> Task:
        """`next` names the stage that starts now."""
        stage = self._workspace.accept.text(stage, "the stage")
        with self._changing(id) as (task_id, delta):
            delta.add("stages", [stage])
            for output in self._workspace.accept.texts(outputs, "an output"):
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

    def _describe(self, task_id: str, delta: Delta, details: Details) -> None:
        workspace = self._workspace
        if unknown := details.keys() - Details.__annotations__.keys():
            raise InvalidInput(
                f"a task has no {', '.join(sorted(unknown))}; it has {', '.join(Details.__annotations__)}"
            )
        delta.add("context_files", workspace.accept.texts(details.get("context_files"), "a context file"))
        delta.add("reference_files", workspace.accept.texts(details.get("reference_files"), "a reference file"))
        delta.add("files", workspace.accept.paths(details.get("files")))
        delta.add("stories", workspace.accept.texts(details.get("stories"), "a story"))
        delta.add("criteria", workspace.accept.texts(details.get("exit_criteria"), "an exit criterion"))
        for name, given in (("architecture", details.get("architecture")), ("priorities", details.get("priorities"))):
            for label, value in self._map(given or {}, name).items():
                delta.put(name, label, value)
        for name, listed in (("contracts", details.get("contracts")), ("adrs", details.get("adrs"))):
            for entry in (
                self._map(item, name)
                for item in (
                    listed
                    if isinstance(listed, Iterable) and not isinstance(listed, Mapping)
                    else filter(None, [listed])
                )
            ):
                if (needed := KEYED[name][-1]) not in entry:
                    raise InvalidInput(f"each of the {name} needs a `{needed}`")
                key = entry_key(name, entry)
                delta.put(name, key, delta.state.entries(name).get(key, {}) | entry)
        for name, text in (("stage", details.get("stage")), ("next_step", details.get("next_step"))):
            if text is not None:
                delta.set(name, workspace.accept.optional(text, f"the {name}"))
        self._link(task_id, delta, details)

    def _map(self, given: object, what: str) -> dict[str, str]:
        if not isinstance(given, Mapping):
            raise InvalidInput(f"{what} must be given as names with values")
        return {
            field_name(str(k)): self._workspace.accept.text(str(v), f"`{k}` in {what}", str(k))
            for k, v in given.items()
            if v is not None
        }

    def _link(self, task_id: str, delta: Delta, details: Details) -> None:
        workspace = self._workspace
        if (parent := details.get("parent")) is not None:
            parent = lookup.task_id(workspace.log, parent) if parent else None
            if parent and task_id in (parent, *Claims(workspace).ancestors(parent, MAX_ITEMS)):
                raise Conflict(f"{parent} cannot be the parent of {task_id}: that would make a cycle")
            delta.set("parent", parent)
        for name in workspace.accept.texts(details.get("unblock"), "a task's id"):
            delta.drop("blockers", item_key(lookup.task_id(workspace.log, name)))
        for name in workspace.accept.texts(details.get("blocked_by"), "a task's id"):
            blocker = lookup.task_id(workspace.log, name)
            if path := self._blocking_path(blocker, task_id):
                raise Conflict(f"that would make a cycle: {' waits for '.join([task_id, *path])}")
            delta.add("blockers", [blocker])

    def _blocking_path(self, start: str, goal: str) -> builtins.list[str]:
        came_from: dict[str, str | None] = {start: None}
        queue = [start]
        for at in queue:
            if at == goal:
                path = [at]
                while before := came_from[path[-1]]:
                    path.append(before)
                return path[::-1]
            for blocker in self._workspace.state(f"task:{at}").values("blockers"):
                if blocker not in came_from:
                    came_from[blocker] = at
                    queue.append(blocker)
        return []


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
