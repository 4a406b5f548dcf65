"""Keeps the trail of an agent's work, and its task in step with it."""

import os
from collections.abc import Sequence

from passdown.base.hints import TYPE_CHECKING
from passdown.base.values import Json
from passdown.memory.activity import Activity
from passdown.memory.ledger import Ledger

if TYPE_CHECKING:
    from passdown.api import Passdown


def matters(ledger: Ledger, activity: Activity) -> bool:
    if activity.tool != "shell":
        return activity.kind != "after" or activity.tool in ("edit", "todo")
    from passdown.memory import commands

    return ledger.settings.trail and any(
        commands.is_check(name) or name == "git commit" for name in commands.signatures(activity.command)
    )


def is_private(ledger: Ledger, path: str) -> bool:
    """Whether the settings keep this path, or the whole work tree, out of the trail."""
    if not ledger.settings.trail_ignore:
        return False
    from passdown.brief.moments import matches

    names = (path, path.rpartition("/")[2], os.path.join(ledger.project.root, path).replace(os.sep, "/"))
    return any(
        matches(name, os.path.expanduser(pattern).rstrip("/"))
        for pattern in ledger.settings.trail_ignore
        for name in names
    )


def allowed(ledger: Ledger, activity: Activity, paths: Sequence[str]) -> Activity:
    """The activity without private paths, in its text too."""
    if ledger.settings.trail_ignore:
        for field in ("text", "command"):
            said = getattr(activity, field)[:40_000]
            for word in {word.strip("`'\"(),:").rstrip(".") for word in said.split()}:
                said = (
                    said.replace(word, "[private]")
                    if ("/" in word or "." in word) and is_private(ledger, word)
                    else said
                )
            activity = activity._replace(**{field: said})
    return activity._replace(paths=[path for path in paths if not is_private(ledger, path)])


def track(ledger: Ledger, state: Json, activity: Activity) -> str:
    """Fold the activity into the conversation's work. Returns the nudge that is due, if any."""
    if not ledger.settings.trail or is_private(ledger, ""):
        return ""
    from passdown.memory import continuity

    caller, activity = ledger.caller(), allowed(ledger, activity, ledger.project.own_paths(activity.paths))
    if activity.tool == "edit" and not activity.failed:
        ledger.trail.edited(caller.key, [os.path.join(ledger.project.root, path) for path in activity.paths])
    if caller.parent:  # a sub-agent's edits and checks are its conversation's work
        if activity.tool in ("edit", "shell"):
            with ledger.trail.changing(caller.parent) as parent:
                for name in ("harness", "branch", "worktree"):
                    parent.setdefault(name, state[name])
                continuity.observe(parent.setdefault("work", {}), activity)
        return ""
    continuity.observe(work := state.setdefault("work", {}), activity)
    if (
        activity.kind != "after"
        or not ledger.settings.nudge
        or work.get("nudged")
        or not (question := continuity.nudge(work))
    ):
        return ""
    work["nudged"] = True
    from passdown.brief.quoting import wrapped

    return wrapped([f"{question} with Passdown's `note` tool; otherwise carry on."])


def tend_task(memory: "Passdown", activity: Activity) -> None:
    """Add edited files to the task in hand, and keep its claim alive. With a server, that waits for the turn's end."""
    ledger, caller = memory._ledger, memory._ledger.caller()
    if activity.kind != "stop" and (activity.tool != "edit" or activity.failed or ledger.log.upstream):
        return
    from passdown.store import tasks as task_view

    if not task_view.ids(ledger.log.db, open_only=True, limit=1):
        return
    from passdown.memory.record import values
    from passdown.memory.situation import restore

    memory._working.renew()
    if not ledger.settings.trail or (task_id := restore(ledger).task) is None:
        return
    state = ledger.state(f"task:{task_id}")
    if state["claim"] and state["claim"]["holder"] not in (caller.key, caller.parent):
        return
    edited = ledger.project.own_paths(activity.paths)
    if ledger.log.upstream:
        edited = ledger.trail.get(caller.key).get("work", {}).get("files", [])
    if new := [path for path in edited if path and path not in values(state, "files") and not is_private(ledger, path)]:
        memory.tasks.add_file(task_id, *(os.path.join(ledger.project.root, path) for path in new))
