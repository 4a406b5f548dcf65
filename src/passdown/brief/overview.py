"""Where things stand, at a glance."""

import os
from typing import NamedTuple

from passdown.activity.conversation import Conversation
from passdown.memory.branches import Branches
from passdown.memory.note import Note
from passdown.memory.notes import Notes
from passdown.memory.proposals import waiting
from passdown.memory.task import Task
from passdown.memory.tasks import Tasks
from passdown.memory.team import waiting_handoffs
from passdown.memory.workspace import Workspace
from passdown.store import tasks as view


class Overview(NamedTuple):
    project: str
    branch: str | None
    store: str
    off: str | None
    open_tasks: int
    open_notes: dict[str, int]
    tasks: list[Task]
    handoffs: list[Note]
    failures: list[Note]
    conversations: list[Conversation]
    next: str
    inbox: int = 0  # proposals that wait
    backlog: int = 0  # of the open tasks, those that are not started


def overview(workspace: Workspace, conversations: list[Conversation], limit: int) -> Overview:
    project, notes = workspace.project, Notes(workspace)
    counts, handoffs = notes.counts(), waiting_handoffs(workspace, everywhere=True)[:limit]
    tasks = [task for task in Tasks(workspace).list(limit=limit) if task.status != view.LATER]
    failures, backlog = notes.list(kind="failure", limit=limit + 200), view.count(workspace.log.db, [view.LATER])
    aside = Branches(workspace).aside(failures)
    failures = [
        note for note in failures if not note.is_dead_end and not aside.get(note.id, "").startswith("abandoned")
    ][:limit]
    inbox = waiting(workspace).number
    steps = {
        "`passdown init` sets Passdown up here.": not project.in_use,
        f"`passdown on`. It is off because {project.off_because}.": project.off_because,
        "start an agent to take up a handoff; `passdown brief` shows what it will be told.": handoffs,
        "fix an open failure, then `passdown resolve ID`.": failures,
        "`passdown inbox` shows what is proposed; accept or reject each.": inbox,
        "`passdown task ready` lists what is free to start.": tasks or backlog,
        "work as usual. `passdown learn` finds what you taught, and `passdown reflect` what keeps going wrong.": counts,
        "start an agent and type `remember: …`, or run `passdown note decision TEXT --why REASON`.": True,
    }
    return Overview(
        os.path.basename(project.main_root),
        project.branch,
        project.folder,
        project.off_because,
        view.count(workspace.log.db, view.OPEN),
        counts,
        tasks,
        handoffs,
        failures,
        conversations,
        next(step for step, applies in steps.items() if applies),
        inbox,
        backlog,
    )
