"""Keeps the trail of an agent's work, and its task in step with it."""

import os
import time
from collections.abc import Callable, Sequence
from contextlib import suppress

from passdown.activity import exclusions
from passdown.activity.activity import Activity
from passdown.activity.state import ConversationState, Progress
from passdown.base.project import Project
from passdown.memory.workspace import Workspace


def matters(workspace: Workspace, activity: Activity) -> bool:
    if activity.tool != "shell":
        return activity.kind != "after" or activity.tool in ("edit", "todo")
    from passdown.activity import shell

    return workspace.settings.trail and shell.is_tracked(activity.command)


def _allowed(workspace: Workspace, activity: Activity) -> Activity:
    project = workspace.project
    paths = project.own_paths(activity.paths)
    if not exclusions.has_erasures(project, 0):  # as in most projects, where the policy need not load
        return workspace.privacy.allowed(activity, paths)
    policy = workspace.policy()
    clean = (lambda text: "" if policy.quotes(text) else policy.clean(text, project.root)) if policy.key else None
    if activity.tool == "shell":  # its output is not kept, and must still show whether it failed
        return workspace.privacy.allowed(activity._replace(text=""), paths, clean)._replace(text=activity.text)
    return workspace.privacy.allowed(activity, paths, clean)


def cleaner(workspace: Workspace) -> Callable[[str], str]:
    """Takes out of a line what was forgotten, or is ignored."""
    if exclusions.has_erasures(workspace.project, 0):
        policy = workspace.policy()
        return lambda text: policy.clean(text, workspace.project.root)
    return workspace.privacy.scrubbed if workspace.settings.trail_ignore else str


def track(workspace: Workspace, state: ConversationState, activity: Activity) -> str:
    """Fold the activity into the conversation's progress. Returns the nudge that is due, if any."""
    from passdown.activity import progress

    caller, project = workspace.caller(), workspace.project
    activity = _allowed(workspace, activity)
    if activity.tool == "edit" and not activity.failed:
        workspace.trail.edited(caller.key, [os.path.join(project.root, path) for path in activity.paths])
    if caller.parent:  # a sub-agent's edits and checks are its conversation's work
        if activity.tool in ("edit", "shell"):
            with workspace.trail.changing(caller.parent) as parent:
                if parent.harness is None:
                    parent.harness, parent.branch, parent.worktree = state.harness, state.branch, state.worktree
                _observe(project, parent.work, activity)
        return ""
    _observe(project, state.work, activity)
    due = activity.kind == "after" and workspace.settings.nudge and not state.work.nudged
    if not (due and (question := progress.nudge(state.work))):
        return ""
    state.work.nudged = True
    from passdown.brief.quoting import wrapped

    return wrapped([f"{question} with Passdown's `note` tool; otherwise carry on."])


def stamp(project: Project, work: Progress, paths: Sequence[str]) -> None:
    """So that a brief can tell, without asking git, that a file is as it was left."""
    work.base = work.base or project.commit
    for path in paths:
        with suppress(OSError, ValueError):
            work.stamps[path] = os.stat(os.path.join(project.root, path)).st_mtime_ns
    work.stamps = {path: work.stamps[path] for path in work.files if path in work.stamps}


def _observe(project: Project, work: Progress, activity: Activity) -> None:
    from passdown.activity import progress

    check = work.check
    progress.observe(work, activity)
    work.done = []  # only the past keeps those
    if activity.tool == "edit" and activity.paths and not activity.failed:
        stamp(project, work, activity.paths)
    if work.check and work.check is not check:
        work.check.at, work.check.commit = time.time(), project.commit


def tend_task(workspace: Workspace, activity: Activity) -> None:
    """Add edited files to the task in hand, and keep its claim alive. With a server, that waits for the turn's end."""
    caller = workspace.caller()
    if activity.kind != "stop" and (activity.tool != "edit" or activity.failed or workspace.log.upstream):
        return
    from passdown.store import tasks as task_view

    if not task_view.count(workspace.log.db, task_view.OPEN, 1):
        return
    from passdown.memory.claims import Claims
    from passdown.memory.tasks.situation import restore

    Claims(workspace).renew()
    if not workspace.settings.trail or (task_id := restore(workspace).task) is None:
        return
    state = workspace.state(f"task:{task_id}")
    if state.claim and state.claim.holder not in (caller.key, caller.parent):
        return
    edited = activity.paths if activity.kind == "stop" else workspace.project.own_paths(activity.paths)
    if workspace.log.upstream:
        edited = workspace.trail.get(caller.key).work.files
    known = {"", *state.values("files")}
    if new := [path for path in edited if path not in known and not workspace.privacy.hides(path)]:
        from passdown.memory.tasks.writing import Tasks

        Tasks(workspace).add_file(task_id, *(os.path.join(workspace.project.root, path) for path in new))


def has_failed(activity: Activity) -> bool:
    from passdown.activity import shell

    return shell.has_failed(activity.command, activity.failed, activity.text)


def commits(activity: Activity) -> bool:
    from passdown.activity import shell

    return "git commit" in shell.signatures(activity.command)
