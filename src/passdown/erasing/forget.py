"""`forget` for anything with an id."""

import os
from collections.abc import Iterator
from contextlib import closing, suppress
from typing import NamedTuple

from passdown.activity import exclusions
from passdown.base.errors import NotFound, StoreError
from passdown.base.ids import the_one
from passdown.base.values import whole
from passdown.erasing.stores import enforce
from passdown.memory.history import History
from passdown.memory.notes import proposals
from passdown.memory.upkeep import forgetting
from passdown.memory.workspace import Workspace
from passdown.past.index.conversations import MARKS
from passdown.past.recall import item
from passdown.provenance.instance import instance
from passdown.reflect.cache import Cache, folder_of
from passdown.store.past import INDEX, Kind, PastFile
from passdown.store.sqlite import WAIT_SECONDS, DamagedStore
from passdown.transcripts.walk import Walk, agent_of

_SHORTEST = 4
_HOLDERS = {"commit": "git", "conversation": "the harness's own transcript", "document": "the work tree"}


class _Found(NamedTuple):
    id: str
    kind: Kind = "conversation"
    agent: str = ""
    marks: frozenset[str] = frozenset()


def _indexed(workspace: Workspace, id: str) -> _Found | None:
    if os.path.exists(path := workspace.project.file(INDEX)):
        with suppress(DamagedStore), closing(PastFile(path, WAIT_SECONDS)) as past:
            if found := item.lookup(past, id):
                row = found[0]
                return _Found(row.id, row.kind, row.instance or "", frozenset((past.get(MARKS + row.id) or "").split()))
    return None


def _conversations(workspace: Workspace, walk: Walk) -> Iterator[_Found]:
    """Wherever else one may be: in a transcript, a summary or the trail, or already forgotten."""
    yield from (_Found(whole(s.id), agent=agent_of(s)) for s in walk.survey.sources if walk.home_of(s.project))
    cache = Cache(folder_of(workspace.settings))
    for summary in filter(None, map(cache.load, cache.sessions())):
        yield _Found(summary["session"], agent=instance(summary["harness"], summary["session"]))
    yield from (_Found(id, agent=id) for id, state in workspace.trail.heard_from(0, -1) if not state.parent)
    yield from map(_Found, walk.policy.kept_out.ids)


def _item(workspace: Workspace, given: str) -> _Found | None:
    found, walk, prefix = _indexed(workspace, given), Walk(workspace), given.strip().lower()
    if found is None and len(prefix) >= _SHORTEST:
        alike: dict[str, _Found] = {}
        for each in _conversations(workspace, walk):
            is_known = each.id in alike or each.id in {other.agent for other in alike.values()}
            if not is_known and (each.id.lower().startswith(prefix) or each.agent.startswith(prefix)):
                alike[each.id] = each
        found = the_one(given, list(alike.values()), listed=alike, missing="") if alike else None
    if found is None or found.kind != "conversation":
        return found
    living = (walk.marks_of(source) for source in walk.survey.sources if whole(source.id) == found.id)
    summarized = Cache(folder_of(workspace.settings)).marks_of(found.id)
    return found._replace(marks=found.marks.union(summarized, *living))


def forget(workspace: Workspace, history: History, id: str) -> list[str]:
    project = workspace.project
    try:
        erased = forgetting.forget(*history.locate(id))
    except NotFound:
        if proposal := proposals.named(workspace, id):
            proposals.forget(project, proposal.id)
            for source in dict.fromkeys(each.conversation[:8] for each in proposal.evidence):
                workspace.tell(f"the conversation that it came from remains: `passdown forget {source}` erases it")
            return [proposal.id]
        if (found := _item(workspace, id)) is None:
            raise
        if found.kind == "conversation":
            exclusions.forget_conversation(project, found.id, found.agent, found.marks)
        else:
            exclusions.forget(project, found.id)
        enforce(workspace)
        workspace.tell(f"Passdown will not index that {found.kind} again; {_HOLDERS[found.kind]} still has it")
        return [found.id]
    if workspace.must_erase or not os.path.isdir(project.folder):
        try:
            enforce(workspace)
        except StoreError as error:
            workspace.tell(str(error))
    return erased
