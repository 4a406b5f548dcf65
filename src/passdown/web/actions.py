"""What the page's forms do."""

from collections.abc import Callable, Mapping
from typing import NamedTuple, TypeVar

from passdown.api import Passdown
from passdown.base.errors import InvalidInput, NotFound
from passdown.base.strings import clip
from passdown.memory.trigger import MOMENTS, Trigger, given
from passdown.web.addresses import address
from passdown.web.pages.notes import place_of

Form = Mapping[str, str]
_Result = TypeVar("_Result")
_SAVED = "Saved."
_SAID = {
    "resolve": "Resolved.",
    "reopen": "It is open again.",
    "pin": "Pinned.",
    "unpin": "Unpinned.",
    "confirm": "Confirmed.",
    "merge": "The two are one note now.",
    "forget": "The note is erased.",
    "later": "It is in the backlog.",
    "complete": "Completed.",
    "drop": "Dropped.",
}


class Done(NamedTuple):
    """Where to go next unless the form says, what to say there, and the action that takes it back."""

    to: str
    said: str = _SAVED
    undo: str | None = None


def _chosen(form: Form, what: str, actions: Mapping[str, Callable[[], _Result]]) -> _Result:
    if form["action"] not in actions:
        raise NotFound(f"{what} has no such action")
    return actions[form["action"]]()


def add(memory: Passdown, form: Form) -> Done:
    """`paths` has a file on each line, and `files` has commas between them."""
    old = form.get("supersedes") or None
    files = [*form.get("paths", "").split("\n"), *form.get("files", "").split(",")]
    notes = memory.notes_with(old) if old else memory.personal if form.get("personal") else memory.notes
    note = notes.add(
        form.get("kind", ""),
        form.get("text", ""),
        why=form.get("why"),
        files=[path.strip() for path in files if path.strip()],
        supersedes=old,
        task=form.get("task", ""),
        role=form.get("role", ""),
        trigger=_trigger(form),
    )
    return Done(address("note", note.id))


def _trigger(form: Form) -> Trigger | None:
    """A form with no such fields leaves the trigger of the note that it replaces."""
    if "needs" not in form:
        return None
    moment = form.get("moment", "")
    if (pattern := form.get("pattern", "")) and moment not in MOMENTS:
        raise InvalidInput("choose what the pattern is to match")
    named = {moment: pattern} if pattern else {}
    return given({**named, "unless": form.get("unless"), "needs": form["needs"], "judged": bool(form.get("judged"))})


def change(memory: Passdown, form: Form) -> Done:
    if form["action"] == "share":
        return Done(address("note", memory.conversations.share_memory(form["id"]).id), "Shared with the team.")
    notes = memory.notes_with(form["id"])
    id = notes.get(form["id"]).id
    changes: dict[str, Callable[[], object]] = {
        "resolve": lambda: notes.resolve(id, form.get("why")),
        "reopen": lambda: notes.reopen(id),
        "pin": lambda: notes.pin(id),
        "unpin": lambda: notes.pin(id, False),
        "confirm": lambda: notes.confirm(id),
        "merge": lambda: notes.merge(form.get("into", ""), id),
        "forget": lambda: memory.forget(id),
    }
    _chosen(form, "a note", changes)
    said = _SAID[form["action"]]
    if form["action"] == "forget":
        return Done("/notes?personal=1" if notes is memory.personal else "/notes", said)
    if form["action"] == "pin" and (crowding := memory.brief().crowding):
        memory.notices.append(crowding)
    here = "/review" if form.get("review") else address("note", id)
    return Done(here, said, f"/notes/{id}/reopen" if form["action"] == "resolve" else None)


def decide(memory: Passdown, form: Form) -> Done:
    id, lessons = form["id"], memory.lessons
    lesson = _chosen(form, "a lesson", {"accept": lambda: lessons.accept(id), "reject": lambda: lessons.reject(id)})
    here = "/reflection" + "?sessions=1" * bool(form.get("sessions"))
    if lesson.note and lesson.status == "rejected":
        return Done(here, "Withdrawn: its note is resolved.")
    return Done(here, f"{lesson.status.capitalize()}: {clip(lesson.text, 80)}", f"/inbox/{lesson.id}/undo")


def judge(memory: Passdown, form: Form) -> Done:
    ids, inbox = form["id"].split(","), memory.inbox
    keep, quote, team = (bool(form.get(name)) for name in ("keep", "quote", "team"))
    done = _chosen(
        form,
        "a proposal",
        {
            "accept": lambda: inbox.accept(*ids, text=form.get("text"), replace=not keep, quote=quote, team=team),
            "reject": lambda: inbox.reject(*ids),
            "undo": lambda: inbox.undo(*ids),
        },
    )
    first, more = done[0], f", and {len(done) - 1} more" * (len(done) > 1)
    if first.status == "proposed":
        return Done(place_of(memory, first), "They wait again." if more else "It waits again.")
    undo = f"/inbox/{','.join(each.short_id for each in done) if more else first.id}/undo"
    return Done("/inbox", f"{first.status.capitalize()}: {clip(first.text, 80)}{more}", undo)


def change_task(memory: Passdown, form: Form) -> Done:
    id, tasks = form["id"], memory.tasks
    changes = {
        "rank": lambda: tasks.update(id, priority=form.get("priority", "")),
        "later": lambda: tasks.update(id, status="later", hold=""),
        "check": lambda: tasks.check(id, form.get("criterion", "")),
        "uncheck": lambda: tasks.check(id, form.get("criterion", ""), done=False),
        "complete": lambda: tasks.complete(id, why=form.get("why")),
        "drop": lambda: tasks.drop(id, form.get("why", "")),
    }
    return Done(address("task", _chosen(form, "a task", changes).id), _SAID.get(form["action"], _SAVED))


def pass_on(memory: Passdown, form: Form) -> Done:
    id, recent = form["id"], memory.conversations
    ways = {
        "handoff": lambda: Done(address("note", recent.to_handoff(id, form.get("to") or None).id), "Handed off."),
        "task": lambda: Done(address("task", recent.to_task(id, form.get("feature")).id), "The task is made."),
    }
    return _chosen(form, "a conversation", ways)


def mark(memory: Passdown, form: Form) -> Done:
    helpful = bool(form.get("helpful"))
    id = memory.past.mark(form.get("id", ""), helpful=helpful)
    said = "It may be quoted again." if helpful else "It will not be quoted to agents unasked. Search still finds it."
    return Done(f"/show/{id}", said)
