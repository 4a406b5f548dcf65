"""Search as a person expects it of a search box: by id, by a title's words, and by parts of words."""

import re
from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

from passdown.base.clock import stamp
from passdown.base.values import whole
from passdown.memory import linked, lookup, task
from passdown.memory.note import from_view
from passdown.memory.workspace import Workspace
from passdown.past.archive import KINDS, Archive
from passdown.past.everywhere import in_the_past
from passdown.past.recall import finding
from passdown.search.completion import Widened, widened
from passdown.search.hit import Hit
from passdown.search.notes import check_limit, note_hit, task_hit
from passdown.search.searcher import Searcher
from passdown.store import notes as note_view
from passdown.store import tasks as task_view
from passdown.store.past import COMMITS, PROSE
from passdown.text import words

_TITLES = 5  # that come before notes


class Narrowed(NamedTuple):
    kind: str | None
    task: str | None
    role: str | None
    closed: bool


class Found(NamedTuple):
    """Each list has up to the limit, so that notes cannot crowd the past out."""

    written: list[Hit]
    past: list[Hit]


def _merged(limit: int, *lists: Callable[[], Iterable[Hit]]) -> list[Hit]:
    found: dict[tuple[str, str | None], Hit] = {}
    for hits in lists:
        for hit in hits() if len(found) < limit else ():
            found.setdefault((hit.id, hit.path), hit)
    return list(found.values())[:limit]


def _task(workspace: Workspace, id: str) -> task.Task | None:
    return task.from_state(id, workspace.state(f"task:{id}"))


def _named(workspace: Workspace, personal: Workspace, id: str) -> Iterator[Hit]:
    """What is asked for by its id is shown even if it is closed."""
    if re.fullmatch("[0-9a-f]{4,16}", prefix := id.lower()):
        for own in (workspace, personal):
            for row in filter(None, (note_view.get(own.log.db, each) for each in lookup.note_ids(own.log, prefix))):
                yield note_hit(from_view(row[2]), 0, None)._replace(personal=own is personal)
        yield from (note_hit(note, 0, None) for note in lookup.linked_notes(workspace, prefix).values())
    if re.search(r"[\d-]", id) and len(id) > 3:
        ids = sorted(lookup.task_ids(workspace.log, id), key=len)[:_TITLES]
        yield from (task_hit(found, 0) for each in ids if (found := _task(workspace, each)))


def _titled(workspace: Workspace, query: str, matched: list[Hit], closed: bool, limit: int) -> list[Hit]:
    """Tasks whose title has every word of the query: those with whole words first, and of those the open."""
    if not (parts := words.terms(query[:200])):
        return []
    ids = task_view.featuring(workspace.log.db, parts, open_only=not closed, limit=max(limit, 100))
    hits = {hit.id: hit for hit in matched}
    hits |= {id: task_hit(found, 0) for id in ids if id not in hits and (found := _task(workspace, id))}
    asked = words.stems(query)

    def is_whole(hit: Hit) -> bool:
        return asked <= words.stems(hit.title or "")

    fitting = (
        h for h in hits.values() if h.id in ids or is_whole(h) or all(p in (h.title or "").lower() for p in parts)
    )
    return sorted(fitting, key=lambda hit: (not is_whole(hit), hit.is_closed))[:limit]


def _written(
    workspace: Workspace, personal: Workspace, searcher: Searcher, query: str, limit: int, only: Narrowed
) -> list[Hit]:
    indexes = [(workspace.current.db, "words"), (personal.log.db, "words")]
    wide = widened(query, indexes, lambda part: linked.stems_holding(workspace, part))

    def matching(text: str, kind: str | None = only.kind, most: int = limit) -> list[Hit]:
        return searcher.search(
            text, most, kind=kind, task=only.task, role=only.role, all=only.closed, closed=only.closed
        )

    def titled() -> list[Hit]:
        if only.kind not in (None, "task") or only.task or only.role:
            return []
        matched = matching(wide.first, "task", max(limit, 200))
        return _titled(workspace, query, matched, only.closed, limit if only.kind else _TITLES)

    def named() -> list[Hit]:
        return [hit for hit in _named(workspace, personal, query) if only.kind in (None, hit.kind)]

    hits = _merged(limit, named, titled, lambda: matching(wide.first), lambda: matching(wide.then) if wide.then else ())
    return [hit if hit.snippet else hit._replace(snippet=words.snippet(hit.text, query)) for hit in hits]


def _past(workspace: Workspace, searcher: Searcher, query: str, limit: int, kind: str | None) -> list[Hit]:
    archive, kinds = Archive(workspace), [each for each in KINDS if kind in (None, each)]
    named, wide = list[Hit](), Widened(query, "")
    with archive.reading() as past:
        if past:
            wide = widened(query, [(past.db, COMMITS), (past.db, PROSE)])
            rows = past.starting(query) or past.starting(query.lower()) or past.of_instance(query.lower())
            for row in (row for row in rows if len(query) > 3 and row.kind in kinds and archive.may_see(row)):
                status, path = finding.standing(past, row), row.id if row.kind == "document" else None
                at = stamp(max(row.at, 0))
                named.append(Hit(row.id, row.kind, row.title, row.title, 0, status, at, path=path, title=row.title))
        elif kind:
            workspace.tell(f"the past is not indexed: {archive.status().off or 'it is being made'}")

    def matching(text: str) -> list[Hit]:
        return in_the_past(workspace, searcher, text, limit, kinds, ()) if text else []

    return _merged(limit, lambda: named, lambda: matching(wide.first), lambda: matching(wide.then))


def look_up(
    workspace: Workspace, personal: Workspace, searcher: Searcher, query: str, limit: int, only: Narrowed
) -> Found:
    check_limit(limit)
    only = only._replace(kind=(only.kind or "").strip().lower() or None)
    if not (query := whole(query.strip())):
        return Found([], [])
    is_past = only.kind in KINDS
    return Found(
        [] if is_past else _written(workspace, personal, searcher, query, limit, only),
        _past(workspace, searcher, query, limit, only.kind)
        if is_past or not (only.kind or only.task or only.role)
        else [],
    )
