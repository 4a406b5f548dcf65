"""Where the files, folders and symbols that notes name have been moved to, in this work tree.

The history is left alone, since a file may have moved on one branch only. git is asked once after each change to its
index, and only if something that a note names is missing.
"""

import os
import time
from collections.abc import Mapping, Sequence
from contextlib import suppress
from functools import cache, partial

from passdown.base import memo
from passdown.base.globs import fixed_folder
from passdown.base.values import Json, as_dict, key_of
from passdown.memory.note import Note, from_view, path_key
from passdown.memory.workspace import Workspace
from passdown.store import notes as view

_DEFINITIONS = "definitions.json"
_FOLLOWED = 300  # notes, the newest
_SEARCH = 2  # seconds


def _version(workspace: Workspace) -> list[int]:
    try:
        stat = os.stat(os.path.join(workspace.project.git or "", "index"))
    except OSError:
        return []
    return [stat.st_mtime_ns, stat.st_ino, stat.st_size]


def moves(workspace: Workspace) -> Mapping[str, str]:
    """From a path as notes have it, or the `symbol_key` of a name in it, to where that is now."""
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
        kept["moves"] = (files := as_dict(kept.get("moves"))) | _of_symbols(workspace, files)
        memo.save(project.file(f"{name}.json"), kept)
    return as_dict(kept.get("moves"))


def symbol_key(path: str, name: str) -> str:
    return f"{path_key(path)}\0{name}"


def names_in(note: Note, path: str) -> list[str]:
    """Those of the note's names that the file held."""
    from passdown.code.claims import from_source

    return [from_source(source).name for source in note.anchors.get(path, ())]


def _of_symbols(workspace: Workspace, files: Mapping[str, str]) -> dict[str, str]:
    from passdown.code.claims import holds
    from passdown.code.contents import content_of

    content = cache(partial(content_of, workspace.project.root))
    notes = (from_view(row[2]) for row in view.with_files(workspace.log.db, _FOLLOWED))
    held = {(path, name) for note in notes for path in note.anchors for name in names_in(note, path)}
    left = [(path, name) for path, name in held if not holds(content(files.get(path_key(path), path)), name)]
    homes = defined_in(workspace, [name for _, name in left])
    return {symbol_key(path, name): homes[name] for path, name in left if homes.get(name, path) != path}


def defined_in(workspace: Workspace, names: Sequence[str]) -> dict[str, str]:
    """The file that defines each, where just one does. Hooks keep git's answer until its index changes."""
    project = workspace.project
    if not (names and project.git):
        return {}
    kept, version = memo.load(project.file(_DEFINITIONS)), [project.root, *_version(workspace)]
    known = as_dict(kept.get("homes")) if kept.get("version") == version and not workspace.is_patient else {}
    if unknown := sorted({name for name in names if key_of(name) not in known}):
        from passdown.base.git import GitError
        from passdown.code.verifying import definitions

        with suppress(GitError):
            found = definitions(project.root, unknown, min(workspace.git_deadline(), time.monotonic() + _SEARCH))
            known |= {key_of(name): found.get(name, "") for name in unknown}
            if not workspace.is_patient:
                memo.save(project.file(_DEFINITIONS), {"version": version, "homes": known})
    return {name: home for name in names if (home := known.get(key_of(name)))}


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
