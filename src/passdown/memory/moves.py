"""Where the files and folders that notes name have been moved to, in this work tree.

The history is left alone, since a file may have moved on one branch only. git is asked once after each change to its
index, and only if something that a note names is missing.
"""

import os
import time
from collections import Counter
from collections.abc import Iterable, Mapping

from passdown.base import memo
from passdown.base.globs import fixed_start
from passdown.base.values import Json, as_dict, as_text
from passdown.memory.workspace import Workspace
from passdown.store import notes as view

_COMMITS, _KEPT = 500, 20_000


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
    if (kept := memo.load(project.file(f"{name}.json"))).get("version") != version or (
        kept.get("late") and workspace.is_patient
    ):
        root, renames = project.root, memo.load(project.file(f"{name}-renames.json"))
        missing = [
            path for path in view.paths(workspace.log.db) if not os.path.lexists(os.path.join(root, _fixed(path)))
        ]
        staged = _ask(workspace, renames) if missing else []
        if missing and staged is not None:
            memo.save(project.file(f"{name}-renames.json"), renames)
        pairs = as_dict(renames.get("pairs")) | dict(staged or ())
        kept = {"version": version, "moves": _follow(root, missing, pairs), "late": staged is None}
        memo.save(project.file(f"{name}.json"), kept)
    return as_dict(kept.get("moves"))


def _fixed(path: str) -> str:
    """A glob's folder."""
    plain = fixed_start(path)
    return path if plain == path else plain.rpartition("/")[0]


def _ask(workspace: Workspace, renames: Json) -> list[tuple[str, str]] | None:
    """Brings the committed renames up to date, and returns the staged ones. None if time ran out."""
    from passdown.base.quickgit import Question, Unanswered

    root, head, deadline = workspace.project.root, workspace.project.commit, workspace.git_deadline()
    options = ("-M", "--diff-filter=R", "--name-status", "-z", "--no-ext-diff")
    staged = Question(root, "diff", "--cached", *options)
    try:
        if head and head != (last := as_text(renames.get("head"))):
            span = ("--ignore-missing", head, *(["--not", last] if last.isalnum() else []), "--")
            committed = _pairs(Question(root, "log", f"-n{_COMMITS}", "--format=", *options, *span).answer(deadline))
            pairs = as_dict(renames.get("pairs")) | dict(committed[::-1])
            renames.update(head=head, pairs=dict(list(pairs.items())[-_KEPT:]))
        return _pairs(staged.answer(deadline))
    except Unanswered:
        staged.drop()
        workspace.ran_late |= (late := time.monotonic() > deadline)
        return None if late else []


def _pairs(printed: str) -> list[tuple[str, str]]:
    fields = printed.split("\0")
    return list(zip(fields[1::3], fields[2::3], strict=False))


def _follow(root: str, missing: Iterable[str], pairs: Mapping[str, str]) -> dict[str, str]:
    def last(path: str) -> str | None:
        for _ in range(20):
            if (path := pairs.get(path, "")) and os.path.lexists(os.path.join(root, path)):
                return path
        return None

    folders: dict[str, Counter[str]] = {}
    for old in pairs if missing else ():
        before, after = old.split("/"), (last(old) or "").split("/")
        while len(before) > 1 and len(after) > 1 and before.pop() == after.pop():
            folders.setdefault("/".join(before), Counter())["/".join(after)] += 1
    found = {}
    for path in missing:
        if (fixed := _fixed(path)) == path and (new := last(path)):
            found[path] = new
        elif fixed in folders:
            found[path] = folders[fixed].most_common(1)[0][0] + path[len(fixed) :]
    return found
