"""Which tasks are free to start, in what order, and taking the next."""

import time
from collections.abc import Iterator

from passdown.base.clock import epoch, local, stamp
from passdown.base.strings import MAX_ITEMS, clip
from passdown.memory.claims import Claims
from passdown.memory.record import Record
from passdown.memory.workspace import Workspace
from passdown.store import tasks as view


class Readiness:
    """One look at what stands in tasks' way. It remembers parents, so make another after a write."""

    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self._inherited: dict[str, str | None] = {}

    def obstacle(self, state: Record, *, ignore_hold: bool = False) -> str | None:
        """Why an open task is not ready, in words."""
        if state.claim and state.claim.until > stamp():
            return f"claimed by {state.claim.name}"
        if state.status == "blocked":
            return "marked as blocked"
        if (hold := state.fields.get("hold")) and not ignore_hold:
            return f"on hold: {clip(hold, 120)}"
        return self._wait(state) or (self._parents_wait(state.fields.get("parent")) if state.is_queued else None)

    def _wait(self, state: Record, *, as_parent: str | None = None) -> str | None:
        if (date := state.fields.get("not_before")) and epoch(date) > time.time():
            return f"not before {local(date, day=True)}"
        blockers = state.values("blockers")
        statuses = view.statuses(self._workspace.log.db, blockers) if blockers else {}
        waiting = [id for id in blockers if statuses.get(id) in view.OPEN]
        if as_parent:  # a task that waits for its own parts does not hold them up
            waiting = [id for id in waiting if as_parent not in Claims(self._workspace).ancestors(id, MAX_ITEMS)]
        return f"waits for {', '.join(waiting[:3])}" + ", …" * (len(waiting) > 3) if waiting else None

    def _parents_wait(self, parent: str | None) -> str | None:
        line, found = list[str](), None
        while parent and parent not in self._inherited:
            self._inherited[parent] = None  # which also ends a cycle
            line.append(parent)
            state = self._workspace.state(f"task:{parent}")
            if state.status in view.OPEN and (wait := self._wait(state, as_parent=parent)):
                found = f"part of {parent}: {wait}"
                break
            parent = state.fields.get("parent")
        found = found or self._inherited.get(parent or "")
        self._inherited |= dict.fromkeys(line, found)
        return found


def in_order(workspace: Workspace, label: str | None) -> Iterator[tuple[str, Record]]:
    return ((id, workspace.state(f"task:{id}")) for id in view.by_priority(workspace.current.db, label))


def claim_next(workspace: Workspace, label: str | None, minutes: float | None) -> str | None:
    """Only from the backlog: a task that was started without a claim may be in someone's hands.

    The search holds no lock, so each candidate is checked again inside the write that claims it.
    """
    readiness = Readiness(workspace)
    for id, seen in in_order(workspace, label):
        if seen.is_queued and not readiness.obstacle(seen):
            with workspace.write():
                if (state := workspace.state(f"task:{id}")).is_queued and not Readiness(workspace).obstacle(state):
                    return Claims(workspace).claim(id, minutes=minutes)
    return None
