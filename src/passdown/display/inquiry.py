"""Answers to those who ask: from notes and the past together, and within a budget."""

import os
import time
from collections import Counter
from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import NamedTuple

from passdown.base.errors import AmbiguousId, InvalidInput, NotFound, StoreError
from passdown.brief import timely
from passdown.brief.compose import check_budget
from passdown.memory import lookup
from passdown.memory.history import History
from passdown.memory.note import Note
from passdown.memory.notes import proposals, usage
from passdown.memory.notes.moves import moves
from passdown.memory.notes.proposal import Proposal
from passdown.memory.notes.staleness import Tree
from passdown.memory.task import Task
from passdown.memory.workspace import Workspace
from passdown.past import access
from passdown.past.archive import Archive
from passdown.past.quotation import short_id
from passdown.past.recall import currency, item, why
from passdown.past.recall.item import PastItem
from passdown.store import notes as view
from passdown.store.event import Event
from passdown.text.tokens import estimate_tokens

SHOW_BUDGET = 3000  # tokens
_NOTES = 200


class Story(NamedTuple):
    """A task's events include those of its notes. A proposal or an item of the past has none."""

    subject: Note | Task | PastItem | Proposal
    events: list[Event]
    stale: str | None = None


class Why(NamedTuple):
    """`more` counts the items of the past that were left out. `stale` says, by id, why a note may be."""

    path: str
    line: int | None
    function: str | None
    notes: Sequence[Note]
    past: Sequence[PastItem]
    more: int
    last: int | None = None
    stale: Mapping[str, str] = {}


def why_of(workspace: Workspace, given: str, limit: int) -> Why:
    if not 0 < limit <= 200:
        raise InvalidInput("the limit must be from 1 to 200")
    archive, project = Archive(workspace), workspace.project
    with archive.reading() as past:

        def had(path: str) -> bool:
            rows = past.at_positions(past.positions_under(path, float("inf"))[:50]) if past else []
            return any(row.kind == "commit" for row in rows) or path in view.paths(workspace.current.db)

        place = why.place_of(
            project, workspace.accept.text(given, "the path"), lambda path: workspace.accept.paths([path])[0], had
        )
        notes = timely.on_files(workspace.current.db, [place.path], moves(workspace), each=_NOTES)
        if max(Counter(note.kind for note in notes).values(), default=0) >= _NOTES:
            workspace.tell(f"only the newest {_NOTES} notes of a kind are shown")
        items, more = why.behind(past, project, place, limit, archive.may_see) if past else ([], 0)
        if past and not items and place.function:
            items, more = why.behind(past, project, why.Place(place.path), limit, archive.may_see)
            workspace.tell(f"nothing on record names {place.function}; this is about the whole file")
    if not (items or os.path.exists(os.path.join(project.root, place.path))):
        if not notes:
            raise NotFound(f"there is no {place.path}, and nothing on record about it")
        workspace.tell(f"there is no {place.path} now")  # a note's glob fits a mistyped name too
    if not archive.is_on:
        workspace.tell(f"the past is not indexed: {archive.status().off}")
    usage.count(project, "fetched", [note.id for note in notes[:20]])
    tree = Tree.of(workspace)
    stale = {note.id: said for note in notes[:20] if (said := tree.staleness(note, with_commit=True))}
    return Why(place.path, place.line, place.function, notes, items, more, place.last, stale)


def story(workspace: Workspace, history: History, id: str, budget: int | None, *, asked: bool = True) -> Story:
    """A note that someone `asked` for has been of use."""
    try:
        told = Story(*history.story(id))
    except lookup.LinkedNote:
        from passdown.memory.linked import events_of

        note = next(iter(lookup.linked_notes(workspace, id).values()))
        told = Story(note, events_of(workspace, note))
    except NotFound:
        if (found := proposals.named(workspace, id) or _from_past(workspace, id, budget)) is None:
            raise
        told = Story(found, [])
    if asked and isinstance(told.subject, Note | Proposal):
        usage.count(workspace.project, "fetched", [told.subject.id])
    return told


def knows(workspace: Workspace, history: History, id: str) -> bool:
    with suppress(AmbiguousId, StoreError):
        with suppress(NotFound):
            return bool(history.locate(id))
        with access.reading(workspace) as past:
            return bool((past and item.lookup(past, id)) or proposals.named(workspace, id))
    return False


def _from_past(workspace: Workspace, id: str, budget: int | None) -> PastItem | None:
    """From the line after a colon in the id, as much as fits. None if the past has no such item."""
    archive, room = Archive(workspace), check_budget(SHOW_BUDGET if budget is None else budget)
    with archive.reading() as past:
        if not past or not (found := item.lookup(past, id)) or not archive.may_see(found[0]):
            return None
        (row, start), shown, rest = found, list[str](), None
        head = item.described(past, row, "")
        if (cost := estimate_tokens("\n".join([*head.files, *head.related]))) > room // 3:
            head, cost = head._replace(files=(), related=head.related[-1:]), estimate_tokens("".join(head.related[-1:]))
        room -= cost + estimate_tokens(
            f"{row.id} {row.kind} {head.created_at} {row.author} {head.status} more: passdown show {row.id[:13]}:1000"
        )
        for line, text in (part for part in item.numbered(past, row) if part[0] >= start):
            if (cost := estimate_tokens(text)) > room and shown:
                rest = f"{short_id(past, row)}:{line}"
                break
            while cost > room and len(text) > 20:  # one turn is larger than the whole budget
                text = text[: min(len(text) * max(room, 1) // cost, len(text) - 20)] + "…"
                cost = estimate_tokens(text)
                workspace.tell("a turn was cut to fit the budget; a larger one shows it whole")
            shown.append(text)
            room -= cost
        stale = currency.warning(past, workspace.project, row, "\n".join(shown)[:4000], time.monotonic() + 3)
        return head._replace(text="\n".join(shown), rest=rest, stale=stale)
