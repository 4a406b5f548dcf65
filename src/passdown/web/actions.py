"""What the page's forms do."""

from collections.abc import Callable, Mapping
from typing import NamedTuple, TypeVar

from passdown import Note, Proposal, Task
from passdown.api import Passdown
from passdown.base.errors import Conflict, NotFound
from passdown.base.strings import clip
from passdown.web.addresses import address
from passdown.web.outcomes import Flash, Inverse
from passdown.web.pages.agents import last_harness
from passdown.web.pages.notes import place_of
from passdown.web.pages.rules import paths_in, trigger_in

Form = Mapping[str, str]
_Result = TypeVar("_Result")
_SAVED = "Saved."
_CHECKED = 5  # of the proposals that are accepted together
_SAID = {
    "resolve": "Resolved.",
    "reopen": "It is open again.",
    "pin": "Pinned.",
    "unpin": "Unpinned.",
    "confirm": "Confirmed.",
    "apart": "Both hold.",
    "merge": "The two are one note now.",
    "forget": "The note is erased.",
    "later": "It is in the backlog.",
    "lift": "The hold is lifted.",
    "complete": "Completed.",
    "drop": "Dropped.",
}


class Done(NamedTuple):
    """Where to go next unless the form says, what to say there, and the action that takes it back."""

    to: str
    said: str = _SAVED
    undo: str | None = None
    inverse: Inverse | None = None


def _chosen(form: Form, what: str, actions: Mapping[str, Callable[[], _Result]]) -> _Result:
    if form["action"] not in actions:
        raise NotFound(f"{what} has no such action")
    return actions[form["action"]]()


def _undoing(events: list[str]) -> str | None:
    return f"/undo/{','.join(events)}" if events else None


def _mind_the_brief(memory: Passdown, id: str) -> None:
    note = memory.notes_with(id).get(id)
    if note.is_open and (why := memory.why_unbriefed(note, last_harness(memory))):
        memory.notices.append(f"note {note.short_id} is saved, but {why}")


def undo(memory: Passdown, form: Form) -> Done:
    memory.history.undo(form["events"].split(","))
    memory.inbox.catch_up()
    return Done("/", "Undone.")


def invert(memory: Passdown, flash: Flash | None) -> Done:
    if not (flash and flash.inverse):
        raise NotFound("there is no such change to undo")
    flash.inverse(memory)
    return Done("/", "Undone.")


def add(memory: Passdown, form: Form) -> Done:
    """`paths` has a file on each line, and `files` has commas between them."""
    old = form.get("supersedes") or None
    files = [*form.get("paths", "").split("\n"), *form.get("files", "").split(",")]
    notes = memory.notes_with(old) if old else memory.personal if form.get("personal") else memory.notes
    with memory.history.recording(personal=notes is memory.personal) as events:
        note = notes.add(
            form.get("kind", ""),
            form.get("text", ""),
            why=form.get("why"),
            files=[path.strip() for path in files if path.strip()],
            supersedes=old,
            task=form.get("task", ""),
            role=form.get("role", ""),
            trigger=trigger_in(form),
        )
    memory.notices += (
        f"it says what proposal {p.short_id} did, which no longer waits" for p in memory.inbox.catch_up()
    )
    _mind_the_brief(memory, note.id)
    return Done(address("note", note.id), undo=_undoing(events))


def arm(memory: Passdown, form: Form) -> Done:
    found, trigger, files = memory.show(form["id"]).subject, trigger_in(form), paths_in(form)
    if isinstance(found, Proposal):
        armed = memory.inbox.arm(found.id, trigger, files)
        return Done(address("rule", found.id), inverse=lambda later: later.inbox.undo_arming(found, armed))
    if isinstance(found, Note) and not found.is_open:
        raise Conflict(f"note {found.short_id} is {found.status}, so it cannot act")
    notes = memory.notes_with(form["id"])
    with memory.history.recording(personal=notes is memory.personal) as events:
        note = notes.arm(form["id"], trigger, files=files)
    _mind_the_brief(memory, note.id)
    return Done(address("rule", note.id), _SAVED if note.trigger else "It no longer acts.", _undoing(events))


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
        "confirm": lambda: notes.confirm(id, beside_others=not form.get("alone")),
        "apart": lambda: notes.keep_apart(id),
        "merge": lambda: notes.merge(form.get("into", ""), id),
    }
    if form["action"] == "forget":
        memory.forget(id)
        return Done("/notes?personal=1" if notes is memory.personal else "/notes", _SAID["forget"])
    with memory.history.recording(personal=notes is memory.personal) as events:
        _chosen(form, "a note", changes)
    if form["action"] == "pin" and (crowding := memory.brief().crowding):
        memory.notices.append(crowding)
    elif form["action"] in ("pin", "reopen"):
        _mind_the_brief(memory, id)
    return Done("/review" if form.get("review") else address("note", id), _SAID[form["action"]], _undoing(events))


def decide(memory: Passdown, form: Form) -> Done:
    id, lessons = form["id"], memory.lessons
    lesson = _chosen(form, "a lesson", {"accept": lambda: lessons.accept(id), "reject": lambda: lessons.reject(id)})
    here = "/reflection" + "?sessions=1" * bool(form.get("sessions"))
    if lesson.note and lesson.status == "rejected":
        return Done(here, "Withdrawn: its note is resolved.")
    if lesson.note:
        _mind_the_brief(memory, lesson.note)
    return Done(here, f"{lesson.status.capitalize()}: {clip(lesson.text, 80)}", f"/inbox/{lesson.id}/undo")


def judge(memory: Passdown, form: Form) -> Done:
    ids, inbox = form["id"].split(","), memory.inbox
    keep, quote, team = (bool(form.get(name)) for name in ("keep", "quote", "team"))
    text = form.get("text")
    if text is not None and "shown" in form and text.split() == form["shown"].split():
        text = None
    done = _chosen(
        form,
        "a proposal",
        {
            "accept": lambda: inbox.accept(*ids, text=text, replace=not keep, quote=quote, team=team),
            "reject": lambda: inbox.reject(*ids),
            "undo": lambda: inbox.undo(*ids),
        },
    )
    first, more = done[0], f", and {len(done) - 1} more" * (len(done) > 1)
    if first.status == "proposed":
        return Done(place_of(memory, first), "They wait again." if more else "It waits again.")
    for each in done[:_CHECKED]:
        if each.note:
            _mind_the_brief(memory, each.note)
    undo = f"/inbox/{','.join(each.short_id for each in done) if more else first.id}/undo"
    return Done("/inbox", f"{first.status.capitalize()}: {clip(first.text, 80)}{more}", undo)


def change_task(memory: Passdown, form: Form) -> Done:
    id, tasks = form["id"], memory.tasks

    def lifts() -> bool:
        """As 1.1's form did, for a task that is in the backlog already."""
        return "keep" not in form and tasks.get(id).status == "later"

    changes = {
        "rank": lambda: tasks.update(id, priority=form.get("priority", "")),
        "later": lambda: tasks.update(id, status="later", hold="" if lifts() else None),
        "lift": lambda: tasks.update(id, hold=""),
        "check": lambda: tasks.check(id, form.get("criterion", "")),
        "uncheck": lambda: tasks.check(id, form.get("criterion", ""), done=False),
        "complete": lambda: tasks.complete(id, why=form.get("why")),
        "drop": lambda: tasks.drop(id, form.get("why", "")),
    }
    with memory.history.recording() as events:
        task = _chosen(form, "a task", changes)
    memory.notices += [f"it is still on hold: {task.hold}"] * bool(form["action"] == "later" and task.hold)
    return Done(address("task", task.id), _SAID.get(form["action"], _SAVED), _undoing(events))


def pass_on(memory: Passdown, form: Form) -> Done:
    id, recent, goal = form["id"], memory.conversations, form.get("goal")
    ways: dict[str, Callable[[], Note | Task]] = {
        "handoff": lambda: recent.to_handoff(id, form.get("to", "").strip() or None, goal=goal),
        "task": lambda: recent.to_task(id, form.get("feature", "").strip(), goal=goal),
    }
    with memory.history.recording() as events:
        made = _chosen(form, "a conversation", ways)
    if isinstance(made, Task):
        return Done(address("task", made.id), "The task is made.", _undoing(events))
    if made.branch != memory.project.branch:
        return Done(address("note", made.id), f"Handed off. It waits on the branch {made.branch}.", _undoing(events))
    _mind_the_brief(memory, made.id)
    return Done(address("note", made.id), "Handed off.", _undoing(events))


def forget(memory: Passdown, form: Form) -> Done:
    memory.forget(form.get("id", ""))
    return Done("/search", "It is erased.")


def mark(memory: Passdown, form: Form) -> Done:
    helpful = bool(form.get("helpful"))
    id = memory.past.mark(form.get("id", ""), helpful=helpful)
    said = "It may be quoted again." if helpful else "It will not be quoted to agents unasked. Search still finds it."
    return Done(f"/show/{id}", said)
