"""Where things stand, and tasks."""

from itertools import groupby

from passdown import Event
from passdown.api import Passdown
from passdown.base.values import Json, as_dict
from passdown.display import facts
from passdown.memory.note import KINDS
from passdown.provenance.analysis import episode_key
from passdown.web.pages.listing import Given, filters, paged, searched

_OF_A_KIND = 8
_CHILDREN = 20


def now(memory: Passdown, given: Given) -> Json:
    return {"now": memory.status(6), "rules": memory.rules()}


def tasks(memory: Passdown, given: Given) -> Json:
    closed, only = bool(given.get("all")), filters(given, "label")
    if query := given.get("q", "").strip():
        found = searched(given, lambda most: memory.look_up(query, most, kind="task", closed=closed).written)
        return {"listing": found._replace(rows=[memory.tasks.get(hit.id) for hit in found.rows])}
    return {
        "listing": paged(given, lambda limit, offset: memory.tasks.list(all=closed, limit=limit, offset=offset, **only))
    }


def backlog(memory: Passdown, given: Given) -> Json:
    waiting = memory.tasks.backlog(**filters(given, "label"))
    ready = [each for each in waiting if not each.obstacle]
    shown = ready if given.get("ready") else waiting
    listing = paged(given, lambda limit, offset: shown[offset : offset + limit])
    return {"listing": listing, "total": len(waiting), "ready": len(ready)}


def _episode_title(event: Event) -> str:
    source, id = episode_key(event)
    if source != "declared":
        return " in ".join(facts.writers(event.provenance.get("author"), event.provenance.get("harness")))
    label = as_dict(event.provenance.get("episode")).get("label")
    return f"Episode {id}" + f": {label}" * bool(label)


def task(memory: Passdown, given: Given) -> Json:
    found = memory.tasks.get(given["id"])
    timeline = paged(given, lambda limit, offset: memory.history.log(task=found.id, limit=limit, offset=offset))
    groups = ([*group] for _, group in groupby(timeline.rows, episode_key))
    workflow = memory.workflows.status(found.id) if found.workflow else None
    notes = memory.notes.list(task=found.id)
    children = sorted(memory.tasks.children(found.id), key=lambda child: not child.is_open)
    # What is broken comes first, and then the rest as a brief would have them.
    kinds = sorted({note.kind for note in notes}, key=lambda kind: (kind != "failure", KINDS.get(kind, ("", 99))[1]))
    by_kind = {kind: [note for note in notes if note.kind == kind] for kind in kinds}
    return {
        "task": found,
        "facts": facts.task_facts(found),
        "children": children if given.get("children") else children[:_CHILDREN],
        "child_count": len(children),
        "notes": [(kind, own[:_OF_A_KIND], len(own) - _OF_A_KIND) for kind, own in by_kind.items()],
        "timeline": timeline,
        "episodes": [(_episode_title(events[0]), events) for events in groups],
        "workflow": workflow,
        "problems": memory.workflows.problems(workflow) if workflow else {},
    }


def output(memory: Passdown, given: Given) -> Json:
    return {"task": memory.tasks.get(given["id"]), "output": memory.tasks.output(given["id"], given.get("path", ""))}
