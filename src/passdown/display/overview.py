"""Where things stand, at a glance."""

import os
from collections.abc import Sequence
from typing import NamedTuple

from passdown.activity.conversation import Conversation
from passdown.memory.branches import Branches
from passdown.memory.links.linking import Link, Links, Suggestion
from passdown.memory.note import Note
from passdown.memory.notes.account import Week, weeks
from passdown.memory.notes.proposals import waiting
from passdown.memory.notes.team import waiting_handoffs
from passdown.memory.notes.writing import Notes
from passdown.memory.task import Task
from passdown.memory.tasks.writing import Tasks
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
    links: Sequence[Link] = ()
    suggested_links: Sequence[Suggestion] = ()
    waiting_handoffs: int = 0  # of which `handoffs` has the latest
    open_failures: int = 0  # the same; without dead ends and those of abandoned branches
    weeks: Sequence[Week] = ()


def overview(workspace: Workspace, conversations: list[Conversation], limit: int) -> Overview:
    project, notes = workspace.project, Notes(workspace)
    counts, handoffs = notes.counts(), waiting_handoffs(workspace, everywhere=True)
    tasks = [task for task in Tasks(workspace).list(limit=limit) if task.status != view.LATER]
    failures = [note for note in notes.list(kind="failure") if not note.is_dead_end]
    gone, backlog = Branches(workspace).abandoned(failures), view.count(workspace.log.db, [view.LATER])
    failures = [note for note in failures if note.id not in gone]
    inbox, links = waiting(workspace).number, Links(workspace)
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
        handoffs[:limit],
        failures[:limit],
        conversations,
        next(step for step, applies in steps.items() if applies),
        inbox,
        backlog,
        links.list(),
        links.suggested(),
        len(handoffs),
        len(failures),
        weeks(project, limit),
    )
