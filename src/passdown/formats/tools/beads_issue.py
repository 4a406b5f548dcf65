"""One Beads issue as a task, and back. What has no field here is kept in the task's `beads` collection."""

import re
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from passdown.base.clock import epoch, stamp
from passdown.base.dates import read_time
from passdown.base.errors import InvalidInput
from passdown.base.strings import check_text
from passdown.base.values import Json, as_dict, as_list, as_text
from passdown.formats.document import Document, task_id_from
from passdown.memory.record import Record, item_key
from passdown.memory.task import Task, TaskStatus, read_priority

FORMAT = "beads"
_STATUSES: dict[str, TaskStatus] = {
    "open": "later",
    "in_progress": "in_progress",
    "hooked": "in_progress",
    "blocked": "blocked",
    "closed": "completed",
    "tombstone": "dropped",
}
_THEIRS = {"later": "open", "in_progress": "in_progress", "blocked": "blocked"}
_NOT_WORK = ("merge-request", "gate", "molecule", "message", "agent", "role", "rig")
_BLOCKING = ("blocks", "conditional-blocks")
_FAILED = re.compile("(?i)failed|rejected|won'?t ?fix|cancell?ed|abandoned|blocked|error|timeout|aborted")
_SECTIONS = {"design": "## Design", "notes": "## Notes"}
_ITEM = re.compile(r"(?m)^(?:[-*]|\d+[.)]) +(?:\[([ xX])\] +)?")
_ELSEWHERE = "external:"
_DROPPED = "Dropped: "  # Beads has no such status, so its reason for closing says it


class Link(NamedTuple):
    type: str
    target: str


class Others(NamedTuple):
    """What an issue's readiness needs to know of the rest of its file."""

    children: Mapping[str, Sequence[str]]
    failed: frozenset[str]


def word(value: object) -> str:
    return as_text(value).strip().lower()


def status_word(issue: Json) -> str:
    return re.sub("[ -]", "_", word(issue.get("status"))) or "open"


def has_failed(issue: Json) -> bool:
    return status_word(issue) == "closed" and bool(_FAILED.search(as_text(issue.get("close_reason"))))


def _link(dependency: object) -> Link:
    found = as_dict(dependency)
    target = as_text(found.get("depends_on_id")).strip()
    type = word(found.get("type")).replace("_", "-") or "blocks"
    return Link(type, target if target.startswith(_ELSEWHERE) or not target else task_id_from(target))


def links(issue: Json) -> list[Link]:
    return [link for link in map(_link, as_list(issue.get("dependencies"))) if link.target]


def _first(issue: Json, type: str) -> str | None:
    own = (link.target for link in links(issue) if link.type == type and not link.target.startswith(_ELSEWHERE))
    return next(own, None)


def parent_of(issue: Json) -> str | None:
    named = as_text(issue.get("parent")).strip()
    return task_id_from(named) if named else _first(issue, "parent-child")


def _hold(issue: Json, others: Others) -> str | None:
    """Why `bd ready` passes over an issue, beyond its blockers and dates."""
    status, type, assignee = status_word(issue), word(issue.get("issue_type")), as_text(issue.get("assignee"))
    if _STATUSES.get(status, "later") not in ("later", "in_progress"):
        return None
    if _STATUSES.get(status) == "in_progress":
        return "under way in Beads" + f", with {assignee}" * bool(assignee)
    if status != "open" and not (status == "deferred" and issue.get("defer_until")):
        return f"{status} in Beads"
    if type in _NOT_WORK:
        return f"Beads' {type}, not work"
    for flag, said in (("ephemeral", "a wisp"), ("pinned", "pinned"), ("is_template", "a template")):
        if issue.get(flag) in (True, "true"):
            return f"{said} in Beads"
    for link in links(issue):
        if link.type in _BLOCKING and link.target.startswith(_ELSEWHERE):
            return f"waits for {link.target}"
        if link.type == "conditional-blocks" and link.target not in others.failed:
            return f"only if {link.target} fails"
    return None


def _blockers(issue: Json, others: Others) -> list[str]:
    own = [link for link in links(issue) if not link.target.startswith(_ELSEWHERE)]
    gathered = [child for link in own if link.type == "waits-for" for child in others.children.get(link.target, ())]
    return [link.target for link in own if link.type in _BLOCKING] + gathered


def _criteria(text: str) -> dict[str, bool]:
    """A list's items, each with whether it is ticked. Other text is one criterion."""
    before, *parts = _ITEM.split(text)
    if before.strip() or not parts:
        return {text.strip(): False} if text.strip() else {}
    return {
        item.strip(): tick in ("x", "X") for tick, item in zip(parts[::2], parts[1::2], strict=True) if item.strip()
    }


def _text(left: Json, key: str) -> str:
    """Takes it out of what is left, unless it says nothing."""
    if not isinstance(value := left.get(key) or "", str):
        raise InvalidInput(f"`{key}` must be text")
    return check_text(left.pop(key), f"`{key}`") if value.strip() else ""


def _date(issue: Json, key: str) -> str | None:
    return read_time(issue[key]) if issue.get(key) else None


def identity(issue: Json) -> str:
    if not isinstance(id := issue.get("id"), str | int) or not str(id).strip():
        raise InvalidInput("the issue has no `id`")
    return task_id_from(str(id).strip())


def read(issue: Json, others: Others) -> Document:
    left = {key: value for key, value in issue.items() if key != "comments" or not value}
    id, status = identity(issue), _STATUSES.get(status_word(issue), "later")
    if status == "completed" and (reason := as_text(left.get("close_reason"))).startswith(_DROPPED):
        status, left["close_reason"] = "dropped", reason.removeprefix(_DROPPED)
    if not (title := _text(left, "title")):
        raise InvalidInput(f"{id} has no `title`")
    if not isinstance(labels := left.get("labels") or [], list) or not all(isinstance(each, str) for each in labels):
        raise InvalidInput("`labels` must be a list of texts")
    if labels:
        del left["labels"]
    created, priority = _date(issue, "created_at"), left.pop("priority", None)
    fields = {
        "feature": title,
        "titled": True,
        "request": _text(left, "description") or title,
        "status": status,
        "priority": None if priority is None else read_priority(priority),
        "created_at": created,
        "parent": parent_of(issue),
        "found_in": _first(issue, "discovered-from"),
        "resolution": _text(left, "close_reason") or as_text(issue.get("delete_reason")) or None,
        "hold": _hold(issue, others),
        "not_before": _date(issue, "defer_until"),
    }
    criteria = _criteria(as_text(issue.get("acceptance_criteria")))
    sets: dict[str, Json] = {
        "labels": {item_key(label): label for label in labels},
        "blockers": {item_key(other): other for other in _blockers(issue, others) if other != id},
        "criteria": {item_key(text): text for text in criteria},
        "done": {item_key(text): done or status == "completed" for text, done in criteria.items()},
        "sections": {
            f"beads-{key}": {"heading": heading, "before": text, "after": ""}
            for key, heading in _SECTIONS.items()
            if (text := _text(left, key))
        },
        FORMAT: left | ({"description": None} if fields["request"] == issue.get("description") == title else {}),
    }
    author = (as_text(issue.get("created_by")) or as_text(issue.get("owner"))).strip()[:256] or "imported"
    updated = _date(issue, "updated_at") or created
    return Document(f"task:{id}", FORMAT, fields, sets, version=updated, author=author, updated_at=updated)


def _dependencies(task: Task, kept: Json, imported: Json) -> list[Json]:
    """The kept ones that still hold, and those that were added here."""
    wanted = {Link("blocks", id) for id in task.blocked_by}
    wanted |= {Link(type, id) for type, id in (("parent-child", task.parent), ("discovered-from", task.found_in)) if id}
    first = {"parent-child": parent_of(kept), "discovered-from": _first(kept, "discovered-from")}
    found, gathers = [], False
    for dependency in as_list(kept.get("dependencies")):
        type, target = _link(dependency)
        link = Link("blocks" if type in _BLOCKING else type, target)
        followed = not target.startswith(_ELSEWHERE) and (type in _BLOCKING or first.get(type) == target)
        if link in wanted or not followed:
            found.append(dependency)
        wanted.discard(link)
        gathers |= type == "waits-for"
    if kept.get("parent") and parent_of(kept) == task.parent:
        wanted.discard(Link("parent-child", task.parent or ""))
    return found + [
        {"issue_id": task.id, "depends_on_id": link.target, "type": link.type, "created_at": rfc3339(task.updated_at)}
        for link in sorted(wanted)
        # An imported blocker with no link of its own stands for a child that it waits for.
        if not (gathers and link.type == "blocks" and f"blockers/{item_key(link.target)}" in imported)
    ]


def rfc3339(time: str) -> str:
    """Beads refuses a time with no zone."""
    return time if re.search(r"T\d\d:\d\d:\d\d.*(Z|[+-]\d\d:\d\d)$", time) else stamp(epoch(time))


def _status(task: Task, kept: Json) -> str:
    theirs = status_word(kept)
    if kept and _STATUSES.get(theirs, "later") == task.status and (task.hold or theirs in _STATUSES or task.not_before):
        return theirs
    return "deferred" if task.status == "later" and task.hold else _THEIRS.get(task.status, "closed")


def write(task: Task, state: Record) -> Json:
    kept = state.entries(FORMAT)
    issue: Json = {"id": kept.get("id", task.id), "title": task.title.strip()[:500]}
    if task.request != issue["title"] or kept.get("description", "") is None:
        issue["description"] = task.request
    issue |= {key: value for key, value in kept.items() if key not in issue}
    sections = state.entries("sections")
    issue |= {key: sections[f"beads-{key}"]["before"] for key in _SECTIONS if f"beads-{key}" in sections}
    if [*_criteria(as_text(kept.get("acceptance_criteria")))] != [each.text for each in task.exit_criteria]:
        issue["acceptance_criteria"] = "\n".join(f"- [{' x'[each.done]}] {each.text}" for each in task.exit_criteria)
    status = _status(task, kept)
    issue |= {
        "status": status,
        "priority": task.rank,
        "issue_type": kept.get("issue_type", "task"),
        "created_at": rfc3339(task.created_at),
        "updated_at": rfc3339(task.updated_at),
    }
    changed = not kept or status != status_word(kept)
    optional = {
        "created_by": kept.get("created_by") if kept else task.author,
        "assignee": task.claim.name if task.claim else kept.get("assignee"),
        "closed_at": None if task.is_open else issue["updated_at"] if changed else kept.get("closed_at"),
        "close_reason": task.resolution if status == "closed" else None,
        "defer_until": task.not_before and rfc3339(task.not_before),
        "parent": task.parent if "parent" in kept else None,
        "labels": list(task.labels),
        "dependencies": _dependencies(task, kept, state.entries("imports").get(FORMAT, {})),
    }
    if task.status == "dropped" and status == "closed":
        optional["close_reason"] = _DROPPED + (task.resolution or "")
    for key, value in optional.items():
        if value:
            issue[key] = value
        elif issue.get(key):
            del issue[key]
    return issue
