"""The team's seats: who reads whom, and which handoffs wait."""

from passdown.memory.note import Note, from_view
from passdown.memory.workspace import Workspace
from passdown.store import notes as view

CROSS_READS = {"tester": "engineer", "designer": "director"}


def waiting_handoffs(workspace: Workspace, *, everywhere: bool = False) -> list[Note]:
    """Open handoffs on this branch, the latest first."""
    db, branch = workspace.log.db, workspace.project.branch
    found = view.newest_open(db, "handoff", None, -1) + view.open_of_any_task(db, "handoff", -1)
    notes = (from_view(row[2]) for row in sorted(found, key=lambda row: (row[1], row[0]), reverse=True))
    return [note for note in notes if everywhere or branch is None or note.branch in (branch, None)]
