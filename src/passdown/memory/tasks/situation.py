"""The role and the task in hand. People run several agents at once, so where several are possible none is adopted."""

from typing import NamedTuple

from passdown.base.clock import stamp
from passdown.memory import lookup
from passdown.memory.claims import Claims
from passdown.memory.note import Note
from passdown.memory.notes.team import tasks_here, waiting_handoffs
from passdown.memory.workspace import Workspace, role_name
from passdown.provenance.workset import Workset

_HANDED = "restored from the handoff waiting on this branch"


class Situation(NamedTuple):
    """A basis says how the role or task was restored; it is empty where that was given."""

    role: str | None
    role_basis: str
    task: str | None
    task_basis: str
    handoffs: list[Note]  # those that may be for this agent
    choices: list[str]  # the tasks that it could take
    workset: Workset


def _is_free(workspace: Workspace, task_id: str) -> bool:
    """Not one on hold, nor one that another has taken from the backlog and may still be at work on."""
    state = workspace.state(f"task:{task_id}")
    claim = state.claim if state.is_queued else None
    is_taken = claim is not None and claim.until > stamp() and not workspace.trail.get(claim.holder).ended
    return not (is_taken or state.fields.get("hold"))


def restore(workspace: Workspace, role: str | None = None, task: str | None = None) -> Situation:
    workset, role_basis, basis = Claims(workspace).workset(), "", ""
    role = role_name(role) if role else workspace.caller().role
    task = lookup.task_id(workspace.log, task) if task else None
    if not task and (task := workset.in_hand):
        basis = "you focused it" if workset.focus else "you claimed it"
    waiting = [note for note in waiting_handoffs(workspace) if not task or note.task in (task, None)]
    mine = [note for note in waiting if role is None or note.to in (role, None)]
    if role is None and len({(note.to, note.task) for note in mine}) == 1 and mine[0].to:
        role, role_basis = mine[0].to, _HANDED
    several_claims = len(workset.claims) > 1
    choices = list(workset.claims) if several_claims else tasks_here(workspace)
    if not task and not several_claims:
        handed = {note.task for note in mine or waiting}
        if len(handed) == 1 and (task := next(iter(handed))):
            basis = _HANDED
        elif len(choices) == 1 and handed <= {None, *choices} and _is_free(workspace, choices[0]):
            task, basis = choices[0], "restored as the only open task on this branch"
    return Situation(role, role_basis, task, basis, mine, choices, workset)
