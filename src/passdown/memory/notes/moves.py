"""Where the files and folders that notes name have been moved to, in this work tree.

The history is left alone, since a file may have moved on one branch only. git is asked once after each change to its
index, and only if something that a note names is missing.
"""

import os
import time
from collections.abc import Mapping

from passdown.base import memo
from passdown.base.globs import fixed_folder
from passdown.base.values import Json, as_dict
from passdown.memory.workspace import Workspace
from passdown.store import notes as view


def _version(workspace: Workspace) -> list[int]:
    try:
        stat = os.stat(os.path.join(workspace.project.git or "", "index"))
    except OSError:
        return []
    return [stat.st_mtime_ns, stat.st_ino, stat.st_size]


def moves(workspace: Workspace) -> Mapping[str, str]:
    """From a path as notes have it to the same one now."""
    project = workspace.project
    if not project.git or not (version := _version(workspace)) or not view.has_files(workspace.log.db):
        return {}
    name = "moves" if project.git == project.common else f"moves-{os.path.basename(project.git)}"
    kept = memo.load(project.file(f"{name}.json"))
    if kept.get("version") != version or (kept.get("late") and workspace.is_patient):
        named = view.paths(workspace.log.db)
        missing = [path for path in named if not os.path.lexists(os.path.join(project.root, fixed_folder(path)))]
        kept = {
            "version": version,
            **(_followed(workspace, missing, project.file(f"{name}-renames.json")) if missing else {}),
        }
        memo.save(project.file(f"{name}.json"), kept)
    return as_dict(kept.get("moves"))


def _followed(workspace: Workspace, missing: list[str], file: str) -> Json:
    from passdown.base.git import GitError
    from passdown.code.renames import follow, renamed

    project, known, deadline = workspace.project, memo.load(file), workspace.git_deadline()
    staged, late = [], False
    try:
        staged = renamed(project.root, project.commit, known, deadline)
        memo.save(file, known)
    except GitError:
        workspace.ran_late |= (late := time.monotonic() > deadline)
    return {"moves": follow(project.root, missing, as_dict(known.get("pairs")) | dict(staged)), "late": late}
