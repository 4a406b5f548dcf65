"""Other live conversations that are changing the same files, in this work tree or another."""

import os
import time
from collections.abc import Sequence

from passdown.activity.activity import LIVE_SECONDS
from passdown.memory.workspace import Workspace


def other_editors(workspace: Workspace, paths: Sequence[str]) -> dict[str, str]:
    """A line for each, by the key under which it is told once. A sub-agent and its parent are not rivals."""
    found, own = {}, workspace.project.root
    for path in paths[:40]:
        for other, edited in workspace.trail.editors(f"{os.sep}{path}", time.time() - LIVE_SECONDS):
            caller, state, root = workspace.caller(), workspace.trail.get(other), edited[: -len(path) - 1]
            related = other in (caller.key, caller.parent) or state.parent == caller.key
            if (
                not state.seen
                or state.ended
                or root != state.worktree
                or (related and root == own)
                or other == caller.key
            ):
                continue
            from passdown.brief.quoting import inert

            who = f"Another live conversation ({state.harness or 'an agent'}, {other[:8]})"
            who, branch = f"{who} has just edited {inert(path, 100)}", inert(state.branch or "no branch", 80)
            found[f"rival:{other}:{path}"] = (
                f"{who} in this work tree. Do not undo its changes."
                if root == own
                else f"{who} in another work tree, on {branch}. Your changes to it may conflict."
            )
    return found
