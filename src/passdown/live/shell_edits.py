"""Edits and commits that an agent made through the shell. Only git knows of them."""

import os

from passdown.activity import progress
from passdown.activity.state import Progress
from passdown.code.changes import Changes, changes_since
from passdown.live.tracking import stamp
from passdown.memory.workspace import Workspace


def changed_by_shell(workspace: Workspace, since: float | None) -> Changes | None:
    """At the end of a turn whose first command began then. Another conversation's edits are not this one's."""
    project, caller = workspace.project, workspace.caller()
    if since is None or not project.git:
        return None

    def is_own(path: str) -> bool:
        editors = [id for id, full in workspace.trail.editors(os.path.join(project.root, path), since)]
        return not workspace.privacy.hides(path) and (caller.key in editors or not editors)

    found = changes_since(project.root, since, workspace.git_deadline())
    return found._replace(
        committed=[*filter(is_own, found.committed)], uncommitted=[*filter(is_own, found.uncommitted)]
    )


def take_changes(workspace: Workspace, work: Progress, found: Changes) -> list[str]:
    """Returns the files that no tool call had named."""
    new = [path for path in dict.fromkeys((*found.committed, *found.uncommitted)) if path not in work.files]
    if not work.base and found.committed:
        work.base = found.base
    if new:
        was_outdated = bool(work.check and work.check.outdated)
        progress.edited(work, new)
        if work.check and not was_outdated:
            work.check.outdated = any(_is_later(workspace.project.root, path, work.check.at) for path in new)
    if found.committed and not found.uncommitted:
        progress.committed(work)
    if work.files:
        stamp(workspace.project, work, [*found.committed, *found.uncommitted])
    workspace.trail.edited(workspace.caller().key, [os.path.join(workspace.project.root, path) for path in new])
    return new


def _is_later(root: str, path: str, than: float | None) -> bool:
    return os.path.exists(full := os.path.join(root, path)) and os.path.getmtime(full) > (than or 0)
