"""The team's seats: which role an agent type means, who reads whom, and which handoffs wait."""

from collections.abc import Mapping

from passdown.memory.ledger import Ledger
from passdown.memory.note import Note, from_view
from passdown.store import notes as view

CROSS_READS = {"tester": "engineer", "designer": "director"}
_HINTS = {
    "tester": ("test", "qa", "review", "verif"),
    "designer": ("design", "ux", "ui"),
    "director": ("director", "orchestrat", "plan", "lead", "manager", "architect", "pm"),
    "engineer": ("engineer", "coder", "develop", "implement", "fixer", "worker"),
}
_MAX_WAITING = 200


def role_of(agent_type: str, mapping: Mapping[str, str]) -> str | None:
    """The settings' mapping, else the role that a word of the agent type suggests."""
    if mapped := {name.lower(): role for name, role in mapping.items()}.get(agent_type.lower()):
        return mapped
    from passdown.memory.words import split

    found = split(agent_type)
    return next((role for role, hints in _HINTS.items() if any(word.startswith(hints) for word in found)), None)


def waiting_handoffs(ledger: Ledger, *, everywhere: bool = False) -> list[Note]:
    """Open handoffs on this branch, the latest first."""
    db, branch = ledger.log.db, ledger.project.branch
    found = view.newest_open(db, "handoff", None, _MAX_WAITING) + view.open_of_any_task(db, "handoff", _MAX_WAITING)
    notes = (from_view(row[2]) for row in sorted(found, key=lambda row: (row[1], row[0]), reverse=True))
    return [note for note in notes if everywhere or branch is None or note.branch in (branch, None)]
