"""What an agent has in hand: its claims, which are history, and its focus, which is only in the trail."""

import os
import time
from contextlib import suppress

from passdown.base.clock import epoch, local, stamp
from passdown.base.errors import Conflict, InvalidInput, StoreError
from passdown.base.values import Json
from passdown.memory import lookup
from passdown.memory.record import Claim
from passdown.memory.workspace import Workspace
from passdown.provenance.workset import MAX_ANCESTORS, MAX_ITEMS, Move, Workset
from passdown.store import tasks as view
from passdown.store.event import Draft
from passdown.store.tasks import OPEN

_LONGEST = 1_000_000_000


class Claims:
    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace

    def workset(self) -> Workset:
        """A sub-agent with nothing of its own works on what its parent does."""
        caller = self._workspace.caller()
        own = self._workset_of(caller.key)
        return self._workset_of(caller.parent) if caller.parent and not own.items else own

    def _workset_of(self, key: str) -> Workset:
        log, state, now = self._workspace.log, self._workspace.trail.get(key), stamp()
        claims = [id for id, until in view.held_by(log.db, key) if until > now][:MAX_ITEMS]
        focus = state.focus
        if not focus and (named := os.environ.get("PASSDOWN_TASK", "").strip()):
            focus = ids[0] if len(ids := lookup.task_ids(log, named)) == 1 else None
        if focus and view.statuses(log.db, [focus]).get(focus) not in OPEN:
            focus = None
        ancestors = {id: self.ancestors(id) for id in [*claims, *([focus] if focus else [])]}
        return Workset(claims, focus, ancestors, state.last)

    def ancestors(self, task_id: str, limit: int = MAX_ANCESTORS) -> list[str]:
        line = {task_id: None}
        while len(line) <= limit and (parent := view.parent_of(self._workspace.log.db, task_id)) and parent not in line:
            line[task_id := parent] = None
        return list(line)[1:]

    def focus(self, task: str | None) -> str | None:
        workspace = self._workspace
        task_id = lookup.task_id(workspace.current, task) if task is not None else None
        if task_id and (status := view.statuses(workspace.log.db, [task_id])[task_id]) not in OPEN:
            raise Conflict(f"{task_id} is {status}")
        workspace.log.create()
        with workspace.trail.changing(workspace.caller().key) as state:
            state.focus, state.last = task_id, "focus"
        return task_id

    def _remember(self, last: Move) -> None:
        """The claim itself is stored, whether or not the trail can be written."""
        with suppress(StoreError), self._workspace.trail.changing(self._workspace.caller().key) as state:
            state.last = last

    def _lease(self, minutes: float | None = None) -> Json:
        caller = self._workspace.caller()
        until = stamp(time.time() + 60 * (minutes or self._workspace.settings.lease_minutes))
        return _lease(caller.key, caller.name, until)

    def claim(self, task: str, *, force: bool = False, minutes: float | None = None) -> str:
        workspace = self._workspace
        if minutes and not 0 < minutes <= _LONGEST:
            raise InvalidInput(f"a lease lasts from 0 to {_LONGEST:,} minutes, not {minutes}")
        with workspace.write():
            task_id = lookup.task_id(workspace.log, task)
            state, lease = workspace.state(f"task:{task_id}"), self._lease(minutes)
            if (status := state.status) not in OPEN:
                raise Conflict(f"{task_id} is {status}, so it cannot be claimed")
            if (held := state.claim) and held.holder != lease["holder"]:
                gone = held.until < stamp() or workspace.trail.get(held.holder).ended
                if not (gone or force):
                    raise Conflict(
                        f"{task_id} is claimed by {held.name} until {local(held.until)}; --force takes it over"
                    )
                lease["over"] = held.holder
                workspace.tell(f"took {task_id} over from {held.name}")
            lifted = {"set": {"hold": None}} if state.fields.get("hold") else {}
            workspace.append(Draft("task.claimed", f"task:{task_id}", {"claim": lease, **lifted}))
        self._remember(last="claim")
        return task_id

    def release(self, task: str, *, force: bool = False) -> str:
        workspace = self._workspace
        with workspace.write():
            task_id, key = lookup.task_id(workspace.log, task), workspace.caller().key
            state = workspace.state(f"task:{task_id}")
            if key in state.lost and not force:  # giving up a lost claim ends the reminders of it
                holder = key
                workspace.tell(f"you had already lost {task_id} to {state.lost[key]}")
            elif held := state.claim:
                if (holder := held.holder) != key and held.until > stamp() and not force:
                    raise Conflict(f"{task_id} is claimed by {held.name}, not by you; --force releases it")
            else:
                return task_id
            workspace.append(release_of(task_id, holder))
        self._remember(last="release")
        return task_id

    def renew(self) -> None:
        """Extend the caller's leases that are more than half spent: it is evidently alive."""
        workspace, half = self._workspace, time.time() + 30 * self._workspace.settings.lease_minutes

        def due() -> list[str]:
            held = view.held_by(workspace.log.db, workspace.caller().key)
            return [id for id, until in held if stamp() < until < stamp(half) and self._is_full_lease(id, until)]

        if due():
            with workspace.write():
                renewals = [Draft("task.claimed", f"task:{id}", {"claim": self._lease()}) for id in due()]
                workspace.append(*renewals, bookkeeping=True)

    def _is_full_lease(self, task_id: str, until: str) -> bool:
        """A lease that was asked to be short is left to end."""
        claim = self._workspace.state(f"task:{task_id}").claim
        return claim is not None and epoch(until) - epoch(claim.since) > 59 * self._workspace.settings.lease_minutes

    def lost(self) -> dict[str, str]:
        """Open tasks that the caller claimed and someone else holds, with who."""
        workspace = self._workspace
        claims = {
            id: workspace.state(f"task:{id}").claim for id in view.lost_by(workspace.log.db, workspace.caller().key)
        }
        return {id: claim.name for id, claim in claims.items() if claim and claim.until > stamp()}


def reclaim_of(task_id: str, claim: Claim) -> Draft:
    """Gives its holder the lease that it had."""
    return Draft("task.claimed", f"task:{task_id}", {"claim": _lease(claim.holder, claim.name, claim.until)})


def _lease(holder: str, name: str, until: str) -> Json:
    return {"holder": holder, "name": name, "until": until}


def release_of(task_id: str, holder: str) -> Draft:
    return Draft("task.released", f"task:{task_id}", {"claim": {"holder": holder, "name": ""}})
