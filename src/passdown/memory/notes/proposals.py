"""Keeps proposals: their expiry, and the privacy that they share with the conversations they quote."""

import os
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from typing import NamedTuple

from passdown.base.clock import DAY, epoch, stamp
from passdown.base.errors import StoreError
from passdown.base.project import INBOX, Project
from passdown.memory.notes.proposal import Evidence, Proposal, from_body, to_body
from passdown.memory.workspace import Workspace
from passdown.store.inbox import InboxFile
from passdown.store.sqlite import WAIT_SECONDS

_MOST_BRIEFED = 200


class InboxStore(InboxFile):
    def all(self) -> list[Proposal]:
        return [from_body(body) for body in self.bodies()]

    def save(self, proposal: Proposal) -> Proposal:
        self.put(proposal.id, proposal.status, epoch(proposal.renewed_at), to_body(proposal))
        return proposal

    def revise(self, change: Callable[[Proposal], Proposal | None]) -> list[str]:
        """Change each, or with None erase it. Returns the ids erased. No trace of the old text stays."""
        if all(change(old) == old for old in self.all()):
            return []
        with self.db.transaction():
            changed = [(old, new) for old in self.all() if (new := change(old)) != old]
            self.remove(erased := [old.id for old, new in changed if new is None])
            for _, new in changed:
                if new is not None:
                    self.save(new)
        self.db.empty_wal()
        return erased


@contextmanager
def inbox_store(project: Project, wait: float = WAIT_SECONDS, *, create: bool = False) -> Iterator[InboxStore]:
    """Unless it is to be made, a missing one is stood in for by an empty one."""
    if create:
        os.makedirs(project.folder, exist_ok=True)
    path = project.file(INBOX)
    with closing(InboxStore(path if create or os.path.exists(path) else ":memory:", wait)) as opened:
        yield opened


class Waiting(NamedTuple):
    """`number` counts all that waits; `briefed` are those that agents are told meanwhile."""

    number: int = 0
    briefed: Sequence[Proposal] = ()


def _oldest_live(workspace: Workspace) -> float:
    return time.time() - workspace.settings.inbox_days * DAY


def may_quote(workspace: Workspace) -> bool:
    return workspace.settings.past and workspace.observes


def waiting(workspace: Workspace) -> Waiting:
    """For hooks, which only read: the settings hold at once, though the file follows them only when it is tidied."""
    if not os.path.exists(workspace.project.file(INBOX)):
        return Waiting()
    with suppress(StoreError), inbox_store(workspace.project, wait=0.5) as kept:
        since = _oldest_live(workspace) if may_quote(workspace) else float("inf")
        found = (_as_allowed(workspace, from_body(body)) for body in kept.waiting(since, _MOST_BRIEFED))
        return Waiting(kept.count(since), [each for each in found if each and each.is_briefed])
    return Waiting()


def count_lessons(workspace: Workspace, change: Callable[[set[str]], set[str]]) -> None:
    """Keep the ids of the lessons that wait. They are only counted, so a store that cannot take them is no fault."""
    if workspace.project.in_use:
        with suppress(StoreError), inbox_store(workspace.project, wait=1, create=bool(change(set()))) as kept:
            if (ids := change(before := kept.lessons())) != before:
                kept.set_lessons(ids)


def without(proposal: Proposal, unwanted: Callable[[Evidence], bool]) -> Proposal | None:
    """With no evidence left there is no proposal, but a person's decision on it stands."""
    left = [each for each in proposal.evidence if not unwanted(each)]
    if len(left) == len(proposal.evidence):
        return proposal
    if not left and proposal.status == "proposed":
        return None
    basis = proposal.basis if not left or any(each.who == "person" for each in left) else "agent"
    return proposal._replace(evidence=left, basis=basis, support=max(len(left), 1))


def _as_allowed(workspace: Workspace, proposal: Proposal) -> Proposal | None:
    settings, quoting = workspace.settings, may_quote(workspace)
    since = stamp(max(time.time() - settings.past_days * DAY, 0))
    kept = without(proposal, lambda each: not quoting or "" < each.at < since)
    if kept is None or not settings.trail_ignore:
        return kept
    privacy = workspace.privacy
    return kept._replace(
        text=privacy.scrubbed(kept.text),
        why=kept.why and privacy.scrubbed(kept.why),
        files=[path for path in kept.files if not privacy.hides(path)],
        evidence=[each._replace(quote=privacy.scrubbed(each.quote)) for each in kept.evidence],
    )


def tidy(workspace: Workspace, kept: InboxStore) -> None:
    """Drop what has expired, and what the privacy settings no longer allow."""
    oldest = _oldest_live(workspace)
    kept.revise(
        lambda each: (
            None if each.status == "proposed" and epoch(each.renewed_at) <= oldest else _as_allowed(workspace, each)
        )
    )


def erase_conversation(project: Project, id: str) -> None:
    with inbox_store(project) as kept:
        kept.revise(lambda proposal: without(proposal, lambda each: each.conversation == id))


def erase_copies(project: Project, note: str, quotes: Callable[[str], bool]) -> None:
    """What became, or quotes, a note that has been forgotten."""
    with inbox_store(project, wait=5) as kept:
        kept.revise(
            lambda proposal: (
                None
                if proposal.note == note or quotes(f"{proposal.text}\n{proposal.why or ''}")
                else without(proposal, lambda each: quotes(each.quote))
            )
        )


def named(workspace: Workspace, id: str) -> Proposal | None:
    """The one proposal whose id starts so."""
    if len(prefix := id.strip().lower()) < 4:
        return None
    with inbox_store(workspace.project) as kept:
        found = [each for each in kept.all() if each.id.startswith(prefix)]
    return _as_allowed(workspace, found[0]) if len(found) == 1 else None


def forget(project: Project, id: str) -> None:
    with inbox_store(project) as kept:
        kept.revise(lambda proposal: None if proposal.id == id else proposal)
