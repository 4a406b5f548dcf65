"""Takes changes back by writing their inverse. What anyone has changed since stays as they left it."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from passdown.base.values import Json
from passdown.memory.claims import reclaim_of
from passdown.memory.note import OPEN
from passdown.memory.record import Claim, Delta, Record, fold
from passdown.memory.workspace import Workspace
from passdown.store.event import Draft, unseal
from passdown.store.tasks import OPEN as OPEN_TASK

UNDONE = "it was undone"  # the resolution of a note or task whose making was
# What a field that was never set stands for. Any other stands for None.
_UNSET: Json = {"pinned": False, "anchors": {}}
_STATUS = {"note": (OPEN, "resolved"), "task": ("in_progress", "dropped")}  # at first, and once its making is undone


@contextmanager
def recording(workspace: Workspace) -> Iterator[list[str]]:
    """The block is one write. Afterwards the list holds the ids of its events."""
    ids: list[str] = []
    with workspace.write():
        before = workspace.log.last_seq()
        yield ids
        ids += (unseal(stored).id for stored in workspace.log.stored(before))


def undo(workspace: Workspace, ids: Sequence[str], why: str) -> None:
    """A note that those events made is resolved for that reason, and a task dropped."""
    with workspace.write():
        for id in reversed(ids):
            if (subject := workspace.log.subject_of(id)) and not workspace.log.is_forgotten(subject):
                events, kind = workspace.log.events_of(subject), subject.partition(":")[0]
                at = [event.id for event in events].index(id)
                delta, before, after = Delta(workspace.state(subject)), fold(events[:at]), fold(events[: at + 1])
                _invert(delta, kind, before, after, why)
                workspace.append(Draft(f"{kind}.changed", subject, delta.data), bookkeeping=True)
                if before.claim and not after.claim:
                    _give_back(workspace, subject, before.claim)


def _give_back(workspace: Workspace, subject: str, claim: Claim) -> None:
    """With the lease that it had, unless the task has been taken or closed meanwhile."""
    if (now := workspace.state(subject)).claim is None and now.status in OPEN_TASK:
        workspace.append(reclaim_of(subject.partition(":")[2], claim), bookkeeping=True)


def _invert(delta: Delta, kind: str, before: Record, after: Record, why: str) -> None:
    now, (first, ended) = delta.state, _STATUS.get(kind, ("", ""))
    if ended and before.made is None:
        delta.set("status", ended)
        delta.set("resolution", why)
        delta.replace("supersedes", [])
        return
    for name, value in after.fields.items():
        old = before.fields.get(name, first if name == "status" else _UNSET.get(name))
        if old != value == now.fields.get(name):
            delta.set(name, old)
    for name in sorted(before.sets.keys() | after.sets.keys()):
        old, new, held = (each.entries(name) for each in (before, after, now))
        for key in (key for key in old | new if old.get(key) != new.get(key) == held.get(key)):
            delta.put(name, key, old[key]) if key in old else delta.drop(name, key)
