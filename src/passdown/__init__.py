"""Shared memory for teams of AI coding agents. Names load on first use, because a hook imports this package too."""

import sys

from passdown.moved import OldPaths

__version__ = "1.2.0"
sys.meta_path.append(OldPaths())

TYPE_CHECKING = False
if TYPE_CHECKING:
    from passdown.api import Passdown
    from passdown.base.errors import (
        AmbiguousId,
        Conflict,
        InvalidInput,
        NotFound,
        PassdownError,
        ReadOnlyStore,
        StoreError,
    )
    from passdown.brief.material import Brief
    from passdown.display.inquiry import Why
    from passdown.learn.learning import Estimate, Learned
    from passdown.memory.links.linking import Link
    from passdown.memory.note import Note
    from passdown.memory.notes.proposal import Proposal
    from passdown.memory.notes.roles import RoleMemory
    from passdown.memory.task import Task
    from passdown.memory.trigger import Trigger
    from passdown.memory.workflow import Workflow
    from passdown.past.recall.item import PastItem
    from passdown.provenance.analysis import evaluate_coverage, group_by_episode, summarize_models, summarize_provenance
    from passdown.provenance.context import agent_context, agent_environment
    from passdown.provenance.workset import Workset, affinity
    from passdown.search.hit import Hit
    from passdown.store.event import Event

_HOMES = {
    "api": "Passdown",
    "base.errors": "AmbiguousId Conflict InvalidInput NotFound PassdownError ReadOnlyStore StoreError",
    "brief.material": "Brief",
    "search.hit": "Hit",
    "display.inquiry": "Why",
    "past.recall.item": "PastItem",
    "memory.links.linking": "Link",
    "memory.note": "Note",
    "memory.notes.proposal": "Proposal",
    "learn.learning": "Estimate Learned",
    "memory.notes.roles": "RoleMemory",
    "memory.task": "Task",
    "memory.trigger": "Trigger",
    "memory.workflow": "Workflow",
    "provenance.analysis": "evaluate_coverage group_by_episode summarize_models summarize_provenance",
    "provenance.context": "agent_context agent_environment",
    "provenance.workset": "Workset affinity",
    "store.event": "Event",
}
__all__ = [
    "AmbiguousId",
    "Brief",
    "Conflict",
    "Estimate",
    "Event",
    "Hit",
    "InvalidInput",
    "Learned",
    "Link",
    "NotFound",
    "Note",
    "Passdown",
    "PassdownError",
    "PastItem",
    "Proposal",
    "ReadOnlyStore",
    "RoleMemory",
    "StoreError",
    "Task",
    "Trigger",
    "Why",
    "Workflow",
    "Workset",
    "affinity",
    "agent_context",
    "agent_environment",
    "evaluate_coverage",
    "group_by_episode",
    "summarize_models",
    "summarize_provenance",
]


def __getattr__(name: str) -> object:
    for home, names in _HOMES.items():
        if name in names.split():
            return getattr(__import__(f"{__name__}.{home}", fromlist=[name]), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
