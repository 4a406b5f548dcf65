"""Whether a project has a past, opening it, and asking for it to be brought up to date. Hooks come here."""

import os
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress

from passdown.base.project import Project
from passdown.base.settings import Settings
from passdown.memory.workspace import Workspace
from passdown.past import AGREED
from passdown.store.past import INDEX, PastFile

LOCK, VECTORS = "past.lock", "past-vectors.db"
DUE = "past-due"
_STARTING = 5  # seconds in which a process that was asked for is taken to be on its way


def why_off(project: Project, settings: Settings) -> str | None:
    if not settings.past:
        return "the settings say `past = false`"
    return None if os.path.exists(project.file(AGREED)) else "run `passdown init` to index it"


@contextmanager
def reading(workspace: Workspace) -> Iterator[PastFile | None]:
    """One consistent view of the index. None where there is none, or while it holds what must be erased."""
    project = workspace.project
    if not workspace.may_recall() or why_off(project, workspace.settings) or not os.path.exists(project.file(INDEX)):
        yield None
        return
    with closing(PastFile(project.file(INDEX), wait=0.5)) as past, past.db.transaction("DEFERRED"):
        yield past


def wake(project: Project, settings: Settings) -> None:
    """Have a detached process bring the index up to date. One that is running goes round again instead."""
    if why_off(project, settings):
        return
    from passdown.base import background

    with suppress(OSError):
        if os.path.exists(due := project.file(DUE)) and 0 <= time.time() - os.path.getmtime(due) < _STARTING:
            return
    with suppress(OSError):  # a read-only store
        open(due, "w").close()
        background.start(project.root, "past", "--background")
