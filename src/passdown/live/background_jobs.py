"""What a hook leaves to detached processes."""

import os
import time
from contextlib import suppress

from passdown.activity.activity import Activity
from passdown.base import background
from passdown.base.clock import DAY
from passdown.base.errors import StoreError
from passdown.base.project import Project
from passdown.memory.workspace import Workspace
from passdown.past import AGREED


def index(workspace: Workspace) -> None:
    if workspace.settings.past and os.path.exists(workspace.project.file(AGREED)):
        from passdown.past.access import wake

        wake(workspace.project, workspace.settings)


def erase(workspace: Workspace) -> None:
    """Until this is done, hooks say nothing of the past, the trail or the inbox."""
    if workspace.must_erase and not workspace.settings.hides_by_fault:
        from passdown.erasing import stores

        with suppress(StoreError):
            if stores.is_quick(workspace):
                return stores.enforce(workspace, wait=0.2)
        background.start(workspace.project.root, "sync", "--chores")
    return None


def run(workspace: Workspace, activity: Activity) -> None:
    """As a conversation starts, and as its agent stops."""
    project, settings = workspace.project, workspace.settings
    if activity.agent:
        return
    if (not project.on_server or "PASSDOWN_URL" in os.environ) and (workspace.has_chores or workspace.log.unreachable):
        background.start(project.root, "sync", "--chores")
    if workspace.ran_late:
        background.start(project.root, "brief")  # it asks git what the hook had no time to, and keeps the answers
    index(workspace)
    if settings.auto_learn and activity.kind == "start":
        _learn(project)
    if settings.auto_sync:
        from passdown.memory.upkeep.sharing import sync_in_background

        sync_in_background(workspace, only_to_send=activity.kind != "start")


def _learn(project: Project) -> None:
    """At most once a day, whatever comes of it."""
    with suppress(OSError):
        if not os.path.exists(mark := project.file("learned")) or abs(time.time() - os.path.getmtime(mark)) > DAY:
            with open(mark, "w") as file:
                file.write("\n")
            background.start(project.root, "learn", "--background")
