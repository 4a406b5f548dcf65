"""What a hook leaves to detached processes."""

import os
import time
from contextlib import suppress

from passdown.base import background
from passdown.base.errors import StoreError
from passdown.base.project import LEARNING_FAILED, Project
from passdown.harnesses import registry
from passdown.live.recorder import Recorder
from passdown.memory.workspace import Workspace


def index(recorder: Recorder) -> None:
    workspace, project = recorder.workspace, recorder.workspace.project
    if recorder.has_past:
        from passdown.past import access, freshness

        if not freshness.is_level(project, registry.get(recorder.harness), recorder.activity.transcript):
            access.wake(project, workspace.settings)


def erase(workspace: Workspace) -> None:
    """Until this is done, hooks say nothing of the past, the trail or the inbox."""
    if workspace.must_erase and not workspace.settings.hides_by_fault:
        from passdown.erasing import stores

        with suppress(StoreError):
            if stores.is_quick(workspace):
                return stores.enforce(workspace, wait=0.2)
        background.start(workspace.project.root, "sync", "--chores")
    return None


def run(recorder: Recorder) -> None:
    """As a conversation starts, and as its agent stops."""
    workspace, activity = recorder.workspace, recorder.activity
    project, settings = workspace.project, workspace.settings
    if activity.agent:
        return
    if (not project.on_server or "PASSDOWN_URL" in os.environ) and (
        workspace.has_pending_work or workspace.log.unreachable
    ):
        background.start(project.root, "sync", "--chores")
    if workspace.ran_late:
        background.start(project.root, "brief")  # it asks git what the hook had no time to, and keeps the answers
    index(recorder)
    if settings.auto_learn:
        _learn(project, goes_on=activity.kind == "stop")
    if settings.auto_sync or settings.auto_share:
        from passdown.memory.upkeep.sharing import sync_in_background

        sync_in_background(workspace, only_to_send=activity.kind != "start")


def _learn(project: Project, *, goes_on: bool) -> None:
    """After a failure, such as a rate limit, not for an hour."""
    failed = project.file(LEARNING_FAILED)
    with suppress(OSError):
        if not os.path.exists(failed) or abs(time.time() - os.path.getmtime(failed)) > 3600:
            background.start(project.root, "learn", "--background", *["--if-urgent"] * goes_on)
