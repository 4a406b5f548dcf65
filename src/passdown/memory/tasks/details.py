"""From the details that are given of a task to a delta."""

from collections.abc import Iterable, Mapping
from typing import TypedDict

from passdown.base.errors import Conflict, InvalidInput
from passdown.base.strings import MAX_ITEMS, field_name
from passdown.memory import lookup
from passdown.memory.claims import Claims
from passdown.memory.record import Delta, item_key
from passdown.memory.task import read_priority
from passdown.memory.workspace import Workspace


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
    priority: int | str | None  # 0, the most urgent, to 4
    labels: Iterable[str] | None
    unlabel: Iterable[str] | None
    found_in: str | None
    hold: str | None  # why it is not to be offered as ready; empty lifts it
    not_before: str | None


# Which of an entry's fields identify it.
KEYED = {"contracts": ("type", "name"), "adrs": ("id",)}


def entry_key(collection: str, entry: Mapping[str, str]) -> str:
    return item_key(*(entry.get(name, "") for name in KEYED[collection]))


def describe(workspace: Workspace, task_id: str, delta: Delta, details: Details) -> None:
    if unknown := details.keys() - Details.__annotations__.keys():
        if unknown <= {"status", "later"}:
            raise InvalidInput("a new task goes into the backlog with `later` true, and an old one with `status` later")
        raise InvalidInput(f"a task has no {', '.join(sorted(unknown))}; it has {', '.join(Details.__annotations__)}")
    delta.add("context_files", workspace.accept.texts(details.get("context_files"), "a context file"))
    delta.add("reference_files", workspace.accept.texts(details.get("reference_files"), "a reference file"))
    delta.add("files", workspace.accept.paths(details.get("files")))
    delta.add("stories", workspace.accept.texts(details.get("stories"), "a story"))
    delta.add("criteria", workspace.accept.texts(details.get("exit_criteria"), "an exit criterion"))
    for name, given in (("architecture", details.get("architecture")), ("priorities", details.get("priorities"))):
        for label, value in _map(workspace, given or {}, name).items():
            delta.put(name, label, value)
    for name, listed in (("contracts", details.get("contracts")), ("adrs", details.get("adrs"))):
        for entry in (
            _map(workspace, item, name)
            for item in (
                listed if isinstance(listed, Iterable) and not isinstance(listed, Mapping) else filter(None, [listed])
            )
        ):
            if (needed := KEYED[name][-1]) not in entry:
                raise InvalidInput(f"each of the {name} needs a `{needed}`")
            key = entry_key(name, entry)
            delta.put(name, key, delta.state.entries(name).get(key, {}) | entry)
    texts = {"stage": details.get("stage"), "next_step": details.get("next_step"), "hold": details.get("hold")}
    for name, text in texts.items():
        if text is not None:
            delta.set(name, workspace.accept.optional(text, f"the {name}"))
    _rank(workspace, delta, details)
    _link(workspace, task_id, delta, details)


def _rank(workspace: Workspace, delta: Delta, details: Details) -> None:
    accept = workspace.accept
    if (priority := details.get("priority")) is not None:
        delta.set("priority", read_priority(priority))
    if (date := details.get("not_before")) is not None:
        from passdown.base.dates import read_time

        delta.set("not_before", read_time(date) if date else None)
    unwanted = accept.texts(details.get("unlabel"), "a label")
    for label in (*unwanted, *_split(unwanted)):  # an imported label may hold a comma
        delta.drop("labels", item_key(label.strip()))
    delta.add("labels", _split(accept.texts(details.get("labels"), "a label")))


def _split(labels: Iterable[str]) -> list[str]:
    return [part.strip() for label in labels for part in label.split(",") if part.strip()]


def _map(workspace: Workspace, given: object, what: str) -> dict[str, str]:
    if not isinstance(given, Mapping):
        raise InvalidInput(f"{what} must be given as names with values")
    return {
        field_name(str(k)): workspace.accept.text(str(v), f"`{k}` in {what}", str(k))
        for k, v in given.items()
        if v is not None
    }


def _link(workspace: Workspace, task_id: str, delta: Delta, details: Details) -> None:
    if (parent := details.get("parent")) is not None:
        parent = lookup.task_id(workspace.log, parent) if parent else None
        if parent and task_id in (parent, *Claims(workspace).ancestors(parent, MAX_ITEMS)):
            raise Conflict(f"{parent} cannot be the parent of {task_id}: that would make a cycle")
        delta.set("parent", parent)
    if (origin := details.get("found_in")) is not None:
        delta.set("found_in", lookup.task_id(workspace.log, origin) if origin else None)
    for name in workspace.accept.texts(details.get("unblock"), "a task's id"):
        delta.drop("blockers", item_key(lookup.task_id(workspace.log, name)))
    for name in workspace.accept.texts(details.get("blocked_by"), "a task's id"):
        blocker = lookup.task_id(workspace.log, name)
        if path := _blocking_path(workspace, blocker, task_id):
            raise Conflict(f"that would make a cycle: {' waits for '.join([task_id, *path])}")
        delta.add("blockers", [blocker])


def _blocking_path(workspace: Workspace, start: str, goal: str) -> list[str]:
    came_from: dict[str, str | None] = {start: None}
    queue = [start]
    for at in queue:
        if at == goal:
            path = [at]
            while before := came_from[path[-1]]:
                path.append(before)
            return path[::-1]
        for blocker in workspace.state(f"task:{at}").values("blockers"):
            if blocker not in came_from:
                came_from[blocker] = at
                queue.append(blocker)
    return []
