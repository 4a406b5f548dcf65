"""Which transcripts are this project's, and where their files lie in it."""

import json
import os
from collections.abc import Iterable
from contextlib import suppress
from functools import cached_property

from passdown.base.errors import PassdownError
from passdown.base.files import is_within, tail
from passdown.base.git import GitError
from passdown.base.project import Project
from passdown.base.system import below
from passdown.base.values import encode
from passdown.code.tips import tips
from passdown.harnesses.transcript import Transcript
from passdown.memory.workspace import Workspace
from passdown.store.past import PastFile
from passdown.store.trail import MAX_CONVERSATIONS

_SHARED_NAMES = ("", "HEAD", "main", "master", "trunk", "develop", "dev")


def _watched(workspace: Workspace) -> list[str]:
    """The work trees in which hooks have seen a conversation."""
    if not os.path.exists(workspace.trail.path):
        return []
    states = (state for _, state in workspace.trail.active_since(0, None, 0, MAX_CONVERSATIONS))
    return [root for state in states if isinstance(root := state.get("worktree"), str) and os.path.isabs(root)]


class Membership:
    """Work trees are remembered, so that a conversation outlives the one that it was held in."""

    def __init__(self, workspace: Workspace, past: PastFile | None, remembered: Iterable[str] = ()) -> None:
        self._project = workspace.project
        roots, self._names = (json.loads((past and past.get(name)) or "[]") for name in ("roots", "branch names"))
        known = {*roots, *remembered, *_watched(workspace), *self._project.worktrees()}
        self.roots: list[str] = sorted(known, key=lambda root: (-len(root), root))
        self._found: dict[str, str | None] = {}

    def remember(self, past: PastFile) -> None:
        past.set("roots", encode([root.encode(errors="replace").decode() for root in self.roots]))

    def root_of(self, folder: str) -> str | None:
        """The work tree that holds a folder. Another repository inside it, or in its place, is another project."""
        if folder not in self._found:
            is_path = os.path.isabs(folder) and "\0" not in folder
            self._found[folder] = self._root_of(os.path.realpath(folder)) if is_path else None
        return self._found[folder]

    def _root_of(self, folder: str) -> str | None:
        root = next((root for root in self.roots if is_within(root, folder)), None)
        if root and os.path.isdir(folder):
            try:
                theirs, ours = Project(folder).common, self._project.common
            except PassdownError:  # a work tree that has lost its repository
                return root
            return root if theirs == ours or (theirs and ours and is_within(ours, theirs)) else None
        return root

    def may_be_lost_worktree(self, folder: str) -> bool:
        """One that was removed before Passdown saw it. They are made beside the project, or in a folder for them."""
        near = is_within(os.path.dirname(self._project.main_root), folder) or "worktree" in folder.lower()
        return bool(self._project.git) and os.path.isabs(folder) and near and not os.path.exists(folder)

    @cached_property
    def _branches(self) -> set[str]:
        moves = b" ".join(tail(os.path.join(self._project.common or "", "logs", "HEAD"), 1 << 20))
        known = list(self._names)
        with suppress(GitError):
            known += tips(self._project).branches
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
