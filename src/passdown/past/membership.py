"""Which transcripts are this project's, and where their files lie in it."""

import json
import os
from functools import cached_property

from passdown.base.files import is_within, tail
from passdown.base.project import Project
from passdown.base.system import below
from passdown.base.values import encode
from passdown.harnesses.transcript import Transcript
from passdown.store.past import PastFile

_SHARED_NAMES = ("", "HEAD", "main", "master", "trunk", "develop", "dev")


class Membership:
    """Work trees are remembered, so that a conversation outlives the one that it was held in."""

    def __init__(self, project: Project, past: PastFile) -> None:
        self._project, self._past = project, past
        self.roots = sorted({*json.loads(past.get("roots") or "[]"), *project.worktrees()}, key=lambda r: (-len(r), r))
        past.set("roots", encode([root.encode(errors="replace").decode() for root in self.roots]))

    def root_of(self, folder: str) -> str | None:
        """The work tree that holds a folder. Another repository inside it, or in its place, is another project."""
        if not os.path.isabs(folder) or "\0" in folder:
            return None
        folder = os.path.realpath(folder)
        root = next((root for root in self.roots if is_within(root, folder)), None)
        if root and os.path.isdir(folder):
            theirs, ours = Project(folder).common, self._project.common
            return root if theirs == ours or (theirs and ours and is_within(ours, theirs)) else None
        return root

    def may_be_lost_worktree(self, folder: str) -> bool:
        """One that was removed before Passdown saw it. They are made beside the project, or in a folder for them."""
        near = is_within(os.path.dirname(self._project.main_root), folder) or "worktree" in folder.lower()
        return bool(self._project.git) and os.path.isabs(folder) and near and not os.path.exists(folder)

    @cached_property
    def _branches(self) -> set[str]:
        moves = b" ".join(tail(os.path.join(self._project.common or "", "logs", "HEAD"), 1 << 20))
        known = json.loads(self._past.get("branch names") or "[]")
        return {*known, *(word.rstrip(":") for word in moves.decode(errors="replace").split() if not word.isalpha())}

    def is_lost_worktree(self, transcript: Transcript) -> bool:
        """It was on a branch of this repository, and most of the files that it opened are this repository's."""
        if transcript.branch in _SHARED_NAMES or transcript.branch not in self._branches:
            return False
        paths = {
            self.place(path, transcript.project, transcript.project)
            for s in transcript.steps
            for path in s.activity.paths
        }
        known = [os.path.exists(os.path.join(self._project.main_root, path)) for path in paths if path]
        return 2 * sum(known) >= len(known)

    def place(self, path: str, folder: str, root: str) -> str | None:
        """A path of a conversation held in `folder`, from its work tree's root. None if it is outside."""
        if "\0" in path:
            return None
        full = os.path.normpath(os.path.join(folder, path))
        if not is_within(root, full):
            full = os.path.realpath(full)
        if (
            folder != root and not os.path.exists(folder) and is_within(folder, full)
        ):  # a removed work tree inside ours?
            inner = os.path.relpath(full, folder)
            if "worktree" in folder[len(root) :].lower() or os.path.exists(
                os.path.join(self._project.main_root, inner)
            ):
                root = folder
        return rest.replace(os.sep, "/") if (rest := below(root, full)) else None
