"""Makes a brief from the project's store and from what lies outside it."""

import os
from contextlib import suppress

from passdown.base.errors import StoreError
from passdown.base.project import INBOX
from passdown.brief import gather
from passdown.brief.compose import check_budget, compose
from passdown.brief.loaded import InContext
from passdown.brief.material import Brief
from passdown.brief.rule_files import RuleFiles
from passdown.harnesses import builtin, registry
from passdown.memory.note import Note, from_view
from passdown.memory.workspace import Workspace
from passdown.past import access, outline
from passdown.store import notes as view

_PERSONAL = 60


def personal_notes(personal: Workspace) -> list[Note]:
    """The pinned, and the newest of each kind."""
    if not os.path.exists(personal.log.path):
        return []
    db = personal.log.db
    rows = view.flagged(db, view.PINNED) + [
        row for kind in view.open_counts(db) for row in view.newest_open(db, kind, None, _PERSONAL)
    ]
    return [from_view(value)._replace(personal=True, origin=None) for value in dict.fromkeys(row[2] for row in rows)]


def _outline(workspace: Workspace) -> outline.Outline | None:
    with suppress(StoreError), access.reading(workspace) as past:  # indexing mends it
        return outline.load(past) if past else None
    return None


def make_brief(
    workspace: Workspace,
    personal: Workspace,
    *,
    role: str | None = None,
    task: str | None = None,
    query: str | None = None,
    budget: int | None = None,
    step: int | None = None,
    own_work: bool = True,
    max_bytes: int = 1 << 30,
    rule_files: RuleFiles | None = None,
) -> Brief:
    budget, harness = check_budget(workspace.settings.budget if budget is None else budget), workspace.caller().harness
    present = registry.in_use(workspace.project, registry.WITH_MEMORIES)
    memories = builtin.memories(present, workspace.project) if workspace.settings.builtin_memories else []
    loaded = [note.text for note in memories if note.harness == harness]
    loaded.append((in_context := InContext(workspace)).text)
    outside = [*personal_notes(personal), *(note for note in memories if note.harness != harness)]
    log = workspace.current
    if workspace.project.has_spooled:
        from passdown.memory.notes.remembering import as_note, due

        outside += [as_note(entry) for entry in due(workspace) if not log.events_of(f"note:{entry.id}")]
    with log.db.transaction("DEFERRED"):
        material = gather.with_surroundings(
            workspace, gather.situation(workspace, role, task), own_work=own_work, step=step
        )
        material = gather.with_notes(
            workspace, material, query, budget, outside, in_context, rule_files or RuleFiles(workspace)
        )
    warning = (
        "The team's server is out of reach: this may be out of date, and writes will fail."
        if workspace.log.unreachable
        else ""
    )
    if os.path.exists(workspace.project.file(INBOX)):
        from passdown.memory.notes.proposals import waiting

        number, briefed = (found := waiting(workspace)).number, found.briefed
        material = material._replace(waiting=number, unconfirmed=briefed)
    return compose(
        material._replace(loaded="\n".join(loaded), warning=warning, past=_outline(workspace)),
        gather.files_in_hand(material),
        budget,
        max_bytes,
    )


def unshown_pins(workspace: Workspace, personal: Workspace) -> list[Note]:
    """Pinned notes for which a brief made now has no room."""
    pins = [from_view(row[2]) for row in view.flagged(workspace.current.db, view.PINNED)]
    if not pins or not (brief := make_brief(workspace, personal)).pins_left_out:
        return []
    return [note for note in pins if note.id not in brief.notes and note.kind != "handoff"]
