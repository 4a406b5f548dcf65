"""The team's roles: who reads whom, and which handoffs and tasks belong where."""

from passdown.memory.note import Note, from_view
from passdown.memory.workspace import Workspace
from passdown.store import notes as view
from passdown.store import tasks as task_view

CROSS_READS = {"tester": "engineer", "designer": "director"}


def waiting_handoffs(workspace: Workspace, *, everywhere: bool = False) -> list[Note]:
    """Open handoffs of this branch, or else of the one that it is stacked on; the latest first.

    A merge ends the wait.
    """
    db = workspace.log.db
    found = view.newest_open(db, "handoff", None, -1) + view.open_of_any_task(db, "handoff", -1)
    notes = [from_view(row[2]) for row in sorted(found, key=lambda row: (row[1], row[0]), reverse=True)]
    if not workspace.project.git or not any(note.branch for note in notes):
        return notes
    from passdown.memory.branches import Branches

    (branches := Branches(workspace)).look(note.branch for note in notes)
    notes = [note for note in notes if not branches.has_merged(note.branch, note.created_at)]
    if everywhere:
        return [note for note in notes if branches.standing(note.branch) != "abandoned"]
    near = branches.nearest({note.id: [note.branch] for note in notes if note.branch})
    return [note for note in notes if note.branch is None or note.id in near]


def tasks_here(workspace: Workspace) -> list[str]:
    """Open tasks of no branch, and those of this one or else of the one that it is stacked on; the latest first."""
    tasks, branch = task_view.open_branches(workspace.log.db), workspace.project.branch
    foreign = any(names and branch not in names for names in tasks.values())
    if not workspace.project.git or not foreign:
        return list(tasks)
    from passdown.memory.branches import Branches

    near = set(Branches(workspace).nearest(tasks))
    return [id for id, names in tasks.items() if not names or id in near]
