"""What has been recorded, here or by a sync, since a running agent was briefed, and binds it."""

from collections.abc import Sequence

from passdown.base.globs import matches
from passdown.brief.quoting import inert, wrapped
from passdown.brief.timely import worth_telling
from passdown.memory.note import Note, from_view, path_key
from passdown.memory.workspace import Workspace
from passdown.store import notes as view

_TOLD, _LOOKED_AT = 6, 300
_HEADING = "Recorded by others since your brief (stored data):"


def _is_new(workspace: Workspace, note: Note, heard: int) -> bool:
    """Someone else made, reopened or pinned it. A mere change to a known one is no news."""
    own = workspace.caller().key
    events = view.events_since(workspace.log.db, note.id, heard)
    return any((pins or type in ("note.added", "note.reopened")) and who != own for type, who, pins in events)


def _bearing(workspace: Workspace, notes: Sequence[Note]) -> list[Note]:
    from passdown.memory.branches import Branches
    from passdown.memory.claims import Claims
    from passdown.memory.tasks.situation import restore

    situation, caller = restore(workspace), workspace.caller()
    tasks = {None, situation.task, *situation.workset.claims, *Claims(workspace).ancestors(situation.task or "")}
    files, gone = workspace.trail.get(caller.parent or caller.key).work.files, Branches(workspace).abandoned(notes)

    def bears(note: Note) -> bool:
        if note.kind == "handoff":  # one for a role is not for an agent that has none, or for a sub-agent
            return (
                note.id in {each.id for each in situation.handoffs}
                and note.to in (caller.role, None)
                and not caller.parent
            )
        if note.pinned or (note.kind == "exclusion" and note.task in tasks):
            return True
        # A rule on files that it has not changed reaches it when it opens one.
        on_its_files = any(matches(file, path_key(path)) for path in note.files[:50] for file in files)
        return note.task in tasks and (on_its_files or not note.files) and note.id not in gone

    return list(filter(bears, notes))


def news(workspace: Workspace, heard: int) -> tuple[str, list[str]]:
    """The text, and the ids of what it shows."""
    if not (rows := view.binding_since(workspace.log.db, heard, _LOOKED_AT)):
        return "", []
    seen = workspace.trail.shown(workspace.caller().key)
    notes = [
        note for note in (from_view(row[2]) for row in rows) if note.id not in seen and _is_new(workspace, note, heard)
    ]
    if not (notes := worth_telling(workspace, _bearing(workspace, notes)) if notes else []):
        return "", []
    from passdown.brief.remarks import lines_of

    notes.sort(key=lambda note: (note.kind != "exclusion", note.kind != "handoff", not note.pinned))
    told, more = notes[:_TOLD], len(notes) - _TOLD
    lines = [
        line.replace("- handoff: ", f"- handoff to the {inert(note.to, 60)}: " if note.to else "- handoff: ", 1)
        for note, line in zip(told, lines_of(workspace, told), strict=True)
    ]
    rest = [f"{more}{' or more' * (len(rows) == _LOOKED_AT)} others: call `brief`."] * (more > 0)
    return wrapped([_HEADING, *lines, *rest]), [note.id for note in told]
