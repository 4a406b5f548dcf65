"""Why notes that were never weighed for a brief are not in it. Only someone who asks pays for this."""

from passdown.base.strings import clip
from passdown.brief.loaded import InContext
from passdown.brief.material import Brief, Choice
from passdown.memory.note import KINDS, Note
from passdown.memory.notes.team import waiting_handoffs
from passdown.memory.notes.writing import Notes
from passdown.memory.workspace import Workspace
from passdown.store import tasks as task_view

_OF_A_KIND = 20


def explained(workspace: Workspace, brief: Brief) -> Brief:
    """With a reason for the newest open notes of each kind too."""
    known, notes = {choice.id for choice in brief.explain} | {*brief.notes}, Notes(workspace)
    newest = (note for kind in KINDS for note in notes.list(kind=kind, limit=_OF_A_KIND + len(known)))
    absent: dict[str, list[Note]] = {}
    for note in newest:
        if note.id not in known and len(listed := absent.setdefault(note.kind, [])) < _OF_A_KIND:
            listed.append(note)
    judge = _Judge(workspace, brief)
    more = [Choice(n.id, False, 0.0, [judge.reason(n)], clip(n.text, 100)) for kind in absent.values() for n in kind]
    return brief._replace(explain=[*brief.explain, *more])


class _Judge:
    def __init__(self, workspace: Workspace, brief: Brief) -> None:
        self._db, self._brief, self._loaded = workspace.log.db, brief, InContext(workspace)
        self._waiting = {note.id for note in waiting_handoffs(workspace)}

    def reason(self, note: Note) -> str:
        role, task = self._brief.role, self._brief.task
        if note.kind == "handoff" and note.id not in self._waiting:
            return f"a handoff on the branch {note.branch}, which does not wait on this one"
        if note.kind == "handoff" and role and note.to not in (role, None):
            return f"a handoff to the {note.to}, and this is for the {role}"
        if note.task and note.task != task:
            status = task_view.statuses(self._db, [note.task]).get(note.task, "not here").replace("_", " ")
            in_hand = f"{task} is in hand" if task else "no task is in hand"
            return f"of the task {note.task} ({status}), and {in_hand}"
        if self._loaded.holds(note):
            return "the harness loads it by itself, from an instruction file"
        if note.role and role and note.role != role:
            return f"{self._brief.no_room}; it is from the {note.role}, and the {role}'s own rank higher"
        return self._brief.no_room
