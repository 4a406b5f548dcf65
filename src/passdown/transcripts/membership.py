"""Which transcripts are this project's. Where that cannot be shown, they are not."""

import json
import os
import re
from collections.abc import Callable, Iterable, Sequence
from contextlib import closing, suppress

from passdown.base.clock import DAY, epoch, stamp
from passdown.base.errors import PassdownError
from passdown.base.files import is_within, write_file
from passdown.base.project import Project, placed, user_folder
from passdown.base.strings import slug
from passdown.base.values import Json, as_dict, key_of
from passdown.code import git_log
from passdown.harnesses.transcript import Source, Transcript
from passdown.memory.workspace import Workspace
from passdown.store.past import INDEX, PastFile
from passdown.store.trail import MAX_CONVERSATIONS

WORKTREES = "worktrees.json"
_SHARED_NAMES = ("", "HEAD", "main", "master", "trunk", "develop", "dev")
_COMMIT = r"(?m)^(?:\[[^\]\n]{1,200} |commit |HEAD is now at )?([0-9a-f]{7,64})\b"


def _watched(workspace: Workspace) -> list[str]:
    """The work trees in which hooks have seen a conversation."""
    if not os.path.exists(workspace.trail.path):
        return []
    states = (state for _, state in workspace.trail.active_since(0, None, 0, MAX_CONVERSATIONS))
    return [root for state in states if isinstance(root := state.get("worktree"), str) and os.path.isabs(root)]


def _known_to_the_index(project: Project) -> list[str]:
    """Where 1.1 remembered them."""
    if os.path.exists(path := project.file(INDEX)):
        with suppress(PassdownError), closing(PastFile(path, wait=0.5)) as past:
            return list(json.loads(past.get("roots") or "[]"))
    return []


class Membership:
    """What is seen of folders is remembered, so that a conversation outlives the one that it was held in."""

    def __init__(self, workspace: Workspace) -> None:
        self._project = project = workspace.project
        apart = os.path.join(user_folder("data"), "worktrees", f"{key_of(project.folder)}.json")
        self._file = project.file(WORKTREES) if os.path.isdir(project.folder) else apart
        self._saved: Json = {}
        for path in (apart, self._file):
            with suppress(OSError, ValueError), open(path, "rb") as file:
                self._saved = as_dict(json.load(file))
        earlier = () if "roots" in self._saved else _known_to_the_index(project)
        # Each work tree, with the time at which it was found to be gone.
        self._gone: dict[str, str] = dict.fromkeys((*earlier, *_watched(workspace)), "") | self._saved.get("roots", {})
        for root in {*self._gone, *project.worktrees()}:
            self._gone[root] = "" if self._is_ours(root) else self._gone.get(root) or stamp()
        self._foreign = set(self._saved.get("foreign", ()))  # folders in ours that were another repository's
        self._strangers: dict[str, str] = dict(self._saved.get("strangers", {}))  # read in vain, by their versions
        self._found: dict[str, str | None] = {}

    @property
    def roots(self) -> list[str]:
        return sorted(self._gone, key=lambda root: (-len(root), root))

    def save(self) -> None:
        kept = {"roots": self._gone, "foreign": sorted(self._foreign), "strangers": self._strangers}
        is_plain = len(self._gone) == 1 and not (
            self._foreign or self._strangers or os.path.isdir(self._project.folder)
        )
        if kept != self._saved and not is_plain:
            with suppress(OSError):
                write_file(self._file, json.dumps(kept), durable=False)

    def _is_ours(self, folder: str) -> bool:
        if not os.path.isdir(folder):
            return False
        try:
            theirs, ours = Project(folder).common, self._project.common
        except PassdownError:  # a work tree that has lost its repository
            return True
        return theirs == ours or bool(theirs and ours and is_within(ours, theirs))

    def root_of(self, folder: str) -> str | None:
        """The work tree that held a conversation. Another repository inside it, or in its place, is another project."""
        if folder not in self._found:
            is_path = os.path.isabs(folder) and "\0" not in folder
            self._found[folder] = self._root_of(os.path.realpath(folder)) if is_path else None
        return self._found[folder]

    def _root_of(self, folder: str) -> str | None:
        root = next((root for root in self.roots if is_within(root, folder)), None)
        if root and self._is_ours(folder):
            self._foreign.discard(folder)
        elif root and os.path.isdir(folder):
            self._foreign.add(folder)
        return None if folder in self._foreign else root

    def has_held(self, folder: str) -> bool:
        """Whether it was ever in one of the work trees, whatever is there now."""
        return any(is_within(root, folder) for root in self.roots)

    def is_stranger(self, source: Source) -> bool:
        gone = self._gone.get(self.root_of(source.project) or "", "")
        return "" < gone < source.ended_at and self._strangers.get(source.id) == source.version

    def settle(self, sources: Iterable[Source], read: Callable[[Source], Transcript]) -> None:
        """Decides the doubtful: those of a work tree that went before Passdown saw it, or begun after one had gone."""
        for source in sources:
            gone = self._gone.get(self.root_of(source.project) or "", "")
            is_lost = self._may_be_lost(source.project)
            if (is_lost or "" < gone < source.ended_at) and self._strangers.get(source.id) != source.version:
                with suppress(PassdownError, OSError):
                    transcript = read(source)
                    if any("" < step.at < gone for step in transcript.steps[:1]):
                        continue
                    if not self._was_in_a_work_tree(transcript):
                        self._strangers[source.id] = source.version
                    elif is_lost:
                        self._gone[os.path.realpath(source.project)], self._found = stamp(), {}
        self.save()

    def _may_be_lost(self, folder: str) -> bool:
        """They are made beside the project, or in a folder for them."""
        if not self._project.git or not os.path.isabs(folder) or "\0" in folder or os.path.exists(folder):
            return False
        near = is_within(os.path.dirname(self._project.main_root), folder) or "worktree" in folder.lower()
        return near and not self.has_held(os.path.realpath(folder))

    def _was_in_a_work_tree(self, transcript: Transcript) -> bool:
        """A branch's name alone proves nothing: neighbours share them. Either git printed one of our commits there,
        or it was on our branch, and its folder is named so or what it edited was committed here meanwhile."""
        root, calls = self._project.root, [step.activity for step in transcript.steps]
        printed = {id for call in calls if "git " in call.command for id in re.findall(_COMMIT, call.text)}
        found = git_log.lines(root, "cat-file", "--batch-check", given=sorted(printed)[:200]) if printed else []
        if any(" commit " in line for line in found):
            return True
        folder, times = transcript.project, [epoch(step.at) for step in transcript.steps if step.at]
        edited = {placed(folder, folder, path) for call in calls if call.tool == "edit" for path in call.paths} - {None}
        if not (times and self._had_branch(transcript.branch)):
            return False
        if self._is_named_for(transcript.branch, folder, [path for path in edited if path]):
            return True
        meanwhile = f"--since=@{int(min(times))}", f"--until=@{int(max(times) + DAY)}"
        committed = git_log.lines(root, "log", "--all", "--reflog", "--format=", "--name-only", *meanwhile)
        return 2 * len(edited.intersection(committed)) > len(edited)

    def _had_branch(self, name: str) -> bool:
        if name in _SHARED_NAMES:
            return False
        root = self._project.root
        said = [
            *git_log.lines(root, "for-each-ref", "--format=%(refname)"),
            *git_log.lines(root, "log", "--all", "--merges", "-500", "--format=%s"),
        ]
        said += git_log.lines(root, "reflog", "-5000", "--format=%gs")
        return any(re.search(rf"[ /']{re.escape(name)}(?:[ :']|$)", line) for line in said)

    def _is_named_for(self, branch: str, folder: str, edited: Sequence[str]) -> bool:
        """As work trees are: `../fix-login`, `../shop-fix-login`, `worktrees/shop/fix-login`."""
        beside, project = os.path.split(self._project.main_root)
        parent, name = os.path.split(folder)
        name, branch = slug(name).removeprefix(f"{slug(project)}-"), slug(branch)
        is_near = parent == beside or slug(project) in map(
            slug, parent[len(os.path.commonpath([parent, beside])) :].split(os.sep)
        )
        are_ours = all(os.path.exists(os.path.join(self._project.main_root, path)) for path in edited)
        return is_near and are_ours and (name == branch or (bool(edited) and branch.endswith(f"-{name}")))

    def place(self, path: str, folder: str, root: str) -> str | None:
        """A path of a conversation held in `folder`, from its work tree's root. None if it is outside."""
        inner = placed(folder, folder, path) if folder != root and not os.path.exists(folder) else None
        named_so = "worktree" in folder[len(root) :].lower()
        if inner and (named_so or os.path.exists(os.path.join(self._project.main_root, inner))):
            return inner  # of a work tree inside ours, which has been removed
        return placed(root, folder, path)


def known_roots(project: Project) -> set[str]:
    """Its work trees, present and remembered."""
    with suppress(OSError, ValueError), open(project.file(WORKTREES), "rb") as file:
        return {*project.worktrees(), *as_dict(json.load(file)).get("roots", ())}
    return {*project.worktrees(), *_known_to_the_index(project)}
