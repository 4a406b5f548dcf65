"""Makes a brief from the project's store and from what lies outside it."""

import os

from passdown import harnesses
from passdown.brief import gather
from passdown.brief.compose import check_budget, compose
from passdown.brief.material import Brief
from passdown.harnesses import builtin
from passdown.memory.ledger import Ledger
from passdown.memory.note import Note, from_view
from passdown.store import notes as view

_PERSONAL = 60


def personal_notes(personal: Ledger) -> list[Note]:
    if not os.path.exists(personal.log.path):
        return []
    rows = view.select(personal.log.db, view.filters(kind=None, task=None, role=None, status="open"), _PERSONAL, 0)
    return [from_view(row[2])._replace(personal=True, origin=None) for row in rows]


def make_brief(
    ledger: Ledger,
    personal: Ledger,
    *,
    role: str | None = None,
    task: str | None = None,
    query: str | None = None,
    budget: int | None = None,
    step: int | None = None,
    own_work: bool = True,
    characters: int = 1 << 30,
) -> Brief:
    budget, harness = check_budget(ledger.settings.budget if budget is None else budget), ledger.caller().harness
    memories = builtin.memories(ledger.project) if ledger.settings.builtin_memories else []
    loaded = [note.text for note in memories if note.harness == harness]
    loaded += [
        builtin.instruction_text(key, ledger.project.root)
        for key in harnesses.known()
        if harness == harnesses.part(key).NAME
    ]
    outside = [*personal_notes(personal), *(note for note in memories if note.harness != harness)]
    with ledger.current.db.transaction("DEFERRED"):
        material = gather.with_surroundings(ledger, gather.situation(ledger, role, task), own_work=own_work, step=step)
        material = gather.with_notes(ledger, material, query, budget, outside)
    warning = (
        "The team's server is out of reach: this may be out of date, and writes will fail." if ledger.log.stale else ""
    )
    return compose(
        material._replace(loaded="\n".join(loaded), warning=warning), gather.files_in_hand(material), budget, characters
    )
