"""How the branches that things were written on stand to the one that is checked out.

git's answers are kept until a ref changes, so most hooks start no process. Where nothing can be told, what was written
is everyone's.
"""

import time
from collections.abc import Iterable, Mapping
from functools import partial
from typing import Literal, NamedTuple

from passdown.base import memo, refs
from passdown.base.clock import stamp
from passdown.base.values import Json, as_dict
from passdown.memory.note import Note
from passdown.memory.workspace import Workspace

Standing = Literal["here", "under", "merged", "unknown", "unmerged", "abandoned"]
_FILE = "branches.json"
_MOST = 2000


class Aside(NamedTuple):
    """A branch whose work is not here."""

    branch: str
    is_abandoned: bool

    @property
    def words(self) -> str:
        return f"{'abandoned' if self.is_abandoned else 'unmerged'} branch {self.branch}"


class Branches:
    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self.current = workspace.project.branch
        self._fates: dict[str, Json] = {}

    def look(self, names: Iterable[str | None] | None = None) -> None:
        """Find out about these, by default this one, as far as there is time."""
        project = self._workspace.project
        wanted = [
            name
            for name in dict.fromkeys([self.current] if names is None else names)
            if name and name not in self._fates
        ]
        if not wanted or not project.common:
            return
        kept, version = memo.load(project.file(_FILE)), refs.version(project.common)
        fates, fresh = as_dict(kept.get("fates")), as_dict(kept.get("fresh")) if kept.get("version") == version else {}
        here = as_dict(fresh.get(self.current or ""))  # whether this branch is stacked on each that is up to date
        if due := [name for name in wanted if name not in here]:
            self._ask(due, fates, here)
            kept = {
                "version": version,
                "fates": dict(list(fates.items())[-_MOST:]),
                "fresh": fresh | {self.current or "": here},
            }
            memo.save(project.file(_FILE), kept)
        self._fates |= {name: as_dict(fates.get(name)) | {"under": here.get(name)} for name in wanted}

    def _ask(self, names: list[str], fates: Json, here: Json) -> None:
        from passdown.base.git import GitError
        from passdown.code.lineage import Fate, Lineage
        from passdown.store import notes as view

        workspace, deadline = self._workspace, self._workspace.git_deadline()
        lineage = Lineage(workspace.project.root, deadline)
        for name in sorted(names, key=lambda name: as_dict(fates.get(name)).get("state") == "merged"):
            before = Fate(**{key: value for key, value in as_dict(fates.get(name)).items() if key in Fate._fields})
            try:
                fate = lineage.fate(name, before, partial(view.last_commit_on, workspace.log.db, name), time.time())
                fates[name] = fate._asdict()
                here[name] = bool(self.current and lineage.is_under(fate, self.current))
            except GitError:
                if time.monotonic() > deadline:
                    workspace.ran_late = True
                    return
                here[name] = False

    def name_of(self, branch: str) -> str:
        """What it is called now."""
        self.look([branch])
        return str(self._fates.get(branch, {}).get("now") or branch)

    def standing(self, branch: str | None, written: str = "") -> Standing:
        """Of what was written on a branch, at that time. `under` is a branch that this one is stacked on."""
        if branch is None or branch == self.current:
            return "here"
        if self.name_of(branch) == self.current:
            return "here"
        fate = self._fates.get(branch, {})
        if fate.get("state") == "merged" or self.has_merged(branch, written):
            return "merged"
        state: Standing = "under" if fate.get("under") else fate.get("state", "unknown")
        return state

    def has_merged(self, branch: str | None, written: str) -> bool:
        """Whether it was merged after that time."""
        self.look([branch])
        merged_at = self._fates.get(branch or "", {}).get("merged_at")
        return bool(merged_at and written) and written < stamp(merged_at)

    def nearest(self, written_on: Mapping[str, Iterable[str]]) -> list[str]:
        """Of things, each with the branches that it is on: those of this branch, or else of one under it."""
        self.look(name for names in written_on.values() for name in names if name != self.current)
        for wanted in ("here", "under"):
            if found := [id for id, names in written_on.items() if wanted in map(self.standing, names)]:
                return found
        return []

    def aside(self, notes: Iterable[Note]) -> dict[str, Aside]:
        """By id, those from a branch whose work is not here."""
        written = [note for note in notes if note.branch not in (None, self.current) and not note.personal]
        self.look(note.branch for note in written)
        standings = ((note, self.standing(note.branch, note.created_at)) for note in written)
        return {
            note.id: Aside(self.name_of(note.branch or ""), standing == "abandoned")
            for note, standing in standings
            if standing in ("unmerged", "abandoned") and not (standing == "abandoned" and note.confirmed_at)
        }

    def abandoned(self, notes: Iterable[Note]) -> set[str]:
        return {id for id, aside in self.aside(notes).items() if aside.is_abandoned}
