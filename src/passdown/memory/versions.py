"""The types of event that this version understands, and how an older version of one is read. Pure."""

from collections.abc import Callable

from passdown.base.values import Json
from passdown.store.event import Event

Upcaster = Callable[[Json], Json]

# Step n turns the delta of version n + 1 into that of version n + 2, so a type with no step is at version 1. Stored
# bytes never change. An older clone passes over a version that it does not know, so prefer adding a field to a step.
UPCASTERS: dict[str, tuple[Upcaster, ...]] = dict.fromkeys(
    (
        *("note.added", "note.changed", "note.resolved", "note.reopened", "note.superseded"),
        *("task.created", "task.changed", "task.claimed", "task.released"),
        *("workflow.started", "workflow.stepped", "role.changed"),
    ),
    (),
)


def newest(type: str) -> int:
    """The version that is written."""
    return len(UPCASTERS.get(type, ())) + 1


def current_delta(event: Event) -> Json | None:
    """The event's delta in the newest version; None if it was forgotten, or is for a later Passdown."""
    if (delta := event.data) is None or event.type not in UPCASTERS or not 1 <= event.version <= newest(event.type):
        return None
    for step in UPCASTERS[event.type][event.version - 1 :]:
        delta = step(delta)
    return delta
