"""Keeps proposals: their expiry, and the privacy that they share with the conversations they quote."""

import os
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from typing import TYPE_CHECKING, NamedTuple

from passdown.base.clock import DAY, stamp
from passdown.base.errors import StoreError
from passdown.base.project import INBOX, Project
from passdown.memory.notes.proposal import Evidence, Proposal, basis_of, from_body, to_body
from passdown.memory.trigger import Trigger
from passdown.memory.workspace import Workspace
from passdown.store.inbox import InboxFile
from passdown.store.sqlite import WAIT_SECONDS

if TYPE_CHECKING:
    from passdown.activity.policy import Policy

_MOST_BRIEFED = 200
UNSAID = "…"  # in place of an agent's words that may not be kept


class InboxStore(InboxFile):
    def all(self) -> list[Proposal]:
        return [from_body(body) for body in self.bodies()]

    def taught(self) -> list[Proposal]:
        """Those that rest on someone's words."""
        return [each for each in self.all() if each.basis != "reflection"]

    def offer_lessons(self, lessons: Sequence[Proposal], *, only: bool) -> None:
        """A verdict on one stands. With `only`, those that wait and are not among them go."""
        held = {each.id: each for each in self.all() if each.basis == "reflection"}
        for new in lessons:
            old = held.pop(new.id, None)
            if old and "accepted" not in (old.status, new.status):  # whether it is accepted, its note says
                new = new._replace(status=old.status, renewed_at=old.renewed_at)
            elif old and old.status == new.status:
                new = new._replace(before=old.before)
            if new != old:
                self.save(new)
        if only:
            self.drop_counted_lessons()
            if gone := [id for id, old in held.items() if old.status != "rejected"]:
                self.remove(gone)

    def save(self, proposal: Proposal) -> Proposal:
        status = "dormant" if proposal.is_dormant else proposal.status
        self.put(proposal.id, status, proposal.alive_at, to_body(proposal))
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
        self.db.scrub()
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
    """`number` counts all that waits; `holding` are those that count meanwhile."""

    number: int = 0
    holding: Sequence[Proposal] = ()

    @property
    def briefed(self) -> list[Proposal]:
        return [each for each in self.holding if each.is_briefed]


def _oldest_live(workspace: Workspace) -> float:
    return time.time() - workspace.settings.inbox_days * DAY


def may_quote(workspace: Workspace) -> bool:
    return workspace.settings.past and workspace.observes


def waiting(workspace: Workspace, most: int = _MOST_BRIEFED) -> Waiting:
    """For hooks, which only read: what has expired is passed over, though it goes only when the file is tidied."""
    if not (os.path.exists(workspace.project.file(INBOX)) and workspace.may_recall()):
        return Waiting()
    with suppress(StoreError), inbox_store(workspace.project, wait=0.5) as kept:
        since = _oldest_live(workspace)
        bodies = kept.waiting(since, most) if may_quote(workspace) else []
        found = (_unexpired(from_body(body), workspace.settings.past_days) for body in bodies)
        return Waiting(kept.count(since), [each for each in found if each and each.holds])
    return Waiting()


def acting(workspace: Workspace) -> list[Proposal]:
    """Those whose triggers act on this machine before anyone has accepted them."""
    return [each for each in waiting(workspace, -1).holding if each.trigger]


def without(proposal: Proposal, unwanted: Callable[[Evidence], bool]) -> Proposal | None:
    """With no evidence left there is no proposal, but a person's decision on it stands."""
    left = [each for each in proposal.evidence if not unwanted(each)]
    if len(left) == len(proposal.evidence):
        return proposal
    if not left and proposal.status == "proposed":
        return None
    basis = basis_of(left) if left else proposal.basis
    return proposal._replace(evidence=left, basis=basis, support=max(len(left), 1), context=proposal.context and UNSAID)


def _unexpired(proposal: Proposal, days: int) -> Proposal | None:
    since = stamp(max(time.time() - days * DAY, 0))
    return without(proposal, lambda each: "" < each.at < since)


def _allowed(proposal: Proposal, policy: "Policy", root: str, is_closed: Callable[[str], bool]) -> Proposal | None:
    if {proposal.note, proposal.arms} & {*policy.kept_out.notes} or policy.quotes(
        f"{proposal.text}\n{proposal.why or ''}"
    ):
        return None
    gone, privacy = policy.kept_out.ids, policy.privacy(root)
    kept = without(proposal, lambda e: e.conversation in gone or is_closed(e.conversation) or policy.quotes(e.quote))
    if kept is None:
        return None
    if proposal.evidence and not kept.evidence:  # the verdict stands by its id; the words were that conversation's
        kept = kept._replace(text="", why=None, files=[], trigger=None, draft=None)

    def keepable(trigger: Trigger | None) -> Trigger | None:
        patterns = "\n".join(str(part) for part in trigger or ())
        return None if policy.quotes(patterns) or privacy.scrubbed(patterns) != patterns else trigger

    if before := kept.before:  # its first wording goes the way of its text
        first = before.text if kept.text and not policy.quotes(before.text) else kept.text
        kept = kept._replace(before=before._replace(text=privacy.scrubbed(first)))
    return kept._replace(
        text=privacy.scrubbed(kept.text),
        trigger=keepable(kept.trigger),
        draft=keepable(kept.draft),
        context=kept.context and (UNSAID if policy.quotes(kept.context) else privacy.scrubbed(kept.context)),
        why=kept.why and privacy.scrubbed(kept.why),
        files=[path for path in kept.files if not privacy.hides(path)],
        evidence=[each._replace(quote=privacy.scrubbed(each.quote)) for each in kept.evidence],
    )


def tidy(workspace: Workspace, kept: InboxStore) -> None:
    """Drop what has expired, and what was kept out while a model was reading it."""
    workspace.may_recall()
    policy, project, oldest = workspace.policy(), workspace.project, _oldest_live(workspace)
    days = max(policy.terms(root).days for root in project.worktrees())

    def tidied(each: Proposal) -> Proposal | None:
        left = None if each.status == "proposed" and each.alive_at <= oldest else _unexpired(each, days)
        return left and _allowed(left, policy, project.main_root, lambda _: False)

    kept.revise(tidied)


def conform(project: Project, policy: "Policy", wait: float, is_closed: Callable[[str], bool]) -> None:
    """`is_closed` says of a conversation whether the settings keep it out. Lessons are found afresh."""

    def conformed(each: Proposal) -> Proposal | None:
        if each.basis == "reflection":
            return each._replace(text="", command=None) if each.status == "rejected" else None
        return _allowed(each, policy, project.main_root, is_closed)

    with inbox_store(project, wait) as kept:
        kept.revise(conformed)
        kept.db.scrub()


def named(workspace: Workspace, id: str) -> Proposal | None:
    """The one proposal whose id starts so."""
    if len(prefix := id.strip().lower()) < 4 or not workspace.may_recall():
        return None
    with inbox_store(workspace.project) as kept:
        found = [each for each in kept.taught() if each.id.startswith(prefix)]
    return _unexpired(found[0], workspace.settings.past_days) if len(found) == 1 else None


def forget(project: Project, id: str) -> None:
    with inbox_store(project) as kept:
        kept.revise(lambda proposal: None if proposal.id == id else proposal)
