"""Shared memory for teams of AI coding agents. Names load on first use, because a hook imports this package too."""

__version__ = "1.1.0"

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
    from passdown.brief.inquiry import Why
    from passdown.brief.material import Brief
    from passdown.learn.learning import Estimate, Learned
    from passdown.memory.links import Link
    from passdown.memory.note import Note
    from passdown.memory.proposal import Proposal
    from passdown.memory.roles import RoleMemory
    from passdown.memory.task import Task
    from passdown.memory.workflow import Workflow
    from passdown.past.item import PastItem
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
    "brief.inquiry": "Why",
    "past.item": "PastItem",
    "memory.links": "Link",
    "memory.note": "Note",
    "memory.proposal": "Proposal",
    "learn.learning": "Estimate Learned",
    "memory.roles": "RoleMemory",
    "memory.task": "Task",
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
