"""The transcripts that reflection looks at: all, or by the past's rule this project's, in work trees old and new."""

from contextlib import suppress

from passdown.base.errors import InvalidInput, StoreError
from passdown.base.values import Json, as_dict, as_list, as_text, whole
from passdown.harnesses.transcript import HOMELESS, Source
from passdown.memory.workspace import Workspace
from passdown.past import access
from passdown.reflect.cache import Cache
from passdown.transcripts import discovery
from passdown.transcripts.membership import Membership


def _membership(workspace: Workspace, remembered: list[str]) -> Membership:
    with suppress(StoreError), access.reading(workspace.project, workspace.settings) as past:
        return Membership(workspace, past, remembered)
    return Membership(workspace, None, remembered)


def _members(workspace: Workspace, cache: Cache, found: list[Source]) -> Membership:
    """It keeps its own list of work trees, since reflection needs neither a store nor the past."""
    project = workspace.project
    kept = cache.worktrees(key := whole(project.folder))
    members = _membership(workspace, [root for root in map(as_text, as_list(kept.get("roots"))) if root])
    lost, strangers = set(), {}  # a stranger is not read again until it changes
    for source in found:
        if not members.root_of(source.project) and members.may_be_lost_worktree(source.project):
            with suppress(InvalidInput, OSError):
                is_new = as_dict(kept.get("strangers")).get(whole(source.id)) != source.version
                if source.project in lost or (is_new and members.is_lost_worktree(discovery.read(source))):
                    lost.add(source.project)
                else:
                    strangers[whole(source.id)] = source.version
    members = _membership(workspace, [*members.roots, *lost]) if lost else members
    linked = [whole(root) for root in members.roots if root != project.main_root]
    known: Json = {name: value for name, value in (("roots", linked), ("strangers", strangers)) if value}
    if known != kept:
        with suppress(OSError):
            cache.save_worktrees(key, known)
    return members


class Scope:
    """`sources` are the latest first. `unread` are the files that are skipped, and may be of this project."""

    def __init__(self, workspace: Workspace, cache: Cache, *, everywhere: bool) -> None:
        self.survey = survey = discovery.survey(workspace.tell)
        self._members = None if everywhere else _members(workspace, cache, survey.sources)
        self.sources = [source for source in survey.sources if self.holds(source.project)]
        self.unread = [source for source in survey.unread if not source.project or self.holds(source.project)]
        if not everywhere:
            self.unread += [source._replace(skipped=HOMELESS) for source in survey.sources if not source.project]

    def holds(self, folder: str) -> bool:
        return self._members is None or self._members.root_of(folder) is not None
