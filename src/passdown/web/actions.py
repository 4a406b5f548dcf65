"""What the page's forms do. Each returns where to go next."""

from collections.abc import Callable, Mapping

from passdown.api import Passdown
from passdown.base.errors import NotFound


def add(memory: Passdown, form: Mapping[str, str]) -> str:
    old = form.get("supersedes") or None
    notes = memory.notes_with(old) if old else memory.notes
    files = [path.strip() for path in form.get("files", "").split(",") if path.strip()]
    note = notes.add(
        form.get("kind", ""),
        form.get("text", ""),
        why=form.get("why"),
        files=files,
        supersedes=old,
        task=form.get("task", ""),
        role=form.get("role", ""),
    )
    masked = any(notice.startswith("masked") for notice in memory.notices)
    return f"/notes/{note.id}?done={'masked' if masked else 'saved'}"


def change(memory: Passdown, form: Mapping[str, str]) -> str:
    notes = memory.notes_with(form["id"])
    id = notes.get(form["id"]).id
    changes: dict[str, Callable[[], object]] = {
        "resolve": lambda: notes.resolve(id, form.get("why")),
        "pin": lambda: notes.pin(id),
        "unpin": lambda: notes.pin(id, False),
        "confirm": lambda: notes.confirm(id),
        "merge": lambda: notes.merge(form.get("into", ""), id),
        "forget": lambda: memory.forget(id),
    }
    if form["action"] not in changes:
        raise NotFound("a note has no such action")
    changes[form["action"]]()
    if form["action"] == "forget":
        return "/notes?done=forgotten"
    return "/review?done=saved" if form.get("review") else f"/notes/{id}?done=saved"


def decide(memory: Passdown, form: Mapping[str, str]) -> str:
    if form["action"] not in ("accept", "reject"):
        raise NotFound("a lesson has no such action")
    (memory.lessons.accept if form["action"] == "accept" else memory.lessons.reject)(form["id"])
    return f"/reflection?done=saved{'&sessions=1' if form.get('sessions') else ''}"
