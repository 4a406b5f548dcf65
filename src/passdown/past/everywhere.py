"""One search over notes and the past. Notes come first, since someone chose to write them down, but leave it half."""

import time
from collections.abc import Iterable, Iterator, Sequence

from passdown.base.errors import InvalidInput, StoreError
from passdown.memory.note import KINDS as NOTE_KINDS
from passdown.memory.note import path_key
from passdown.memory.notes import usage
from passdown.memory.workspace import Workspace
from passdown.past import access
from passdown.past.archive import KINDS, Archive
from passdown.past.recall import currency, finding
from passdown.past.recall.corpus import PastCorpus
from passdown.search.hit import Hit
from passdown.search.notes import check_limit
from passdown.search.searcher import Searcher
from passdown.store.past import Kind, PastFile

_CHECKED, _SECONDS = 10, 1.5  # hits that are checked against the code, and the time for that


def search(
    workspace: Workspace,
    searcher: Searcher,
    query: str,
    limit: int,
    *,
    kind: str | None,
    task: str | None,
    role: str | None,
    all: bool,
    files: Iterable[str],
) -> list[Hit]:
    archive, paths = Archive(workspace), [path_key(path) for path in workspace.accept.paths(files)]
    kinds = [each for each in KINDS if not kind or each == kind.strip().lower()]
    check_limit(limit)
    if kind and kinds and (task or role):
        raise InvalidInput(f"a {kinds[0]} has no task or role")
    if kind and kinds and not archive.is_on:
        workspace.tell(f"the past is not indexed: {archive.status().off}")
    hits = (
        [] if kind and kinds else searcher.search(query, limit, kind=kind, task=task, role=role, all=all, files=paths)
    )
    usage.count(workspace.project, "fetched", [hit.id for hit in hits[:3] if hit.kind in NOTE_KINDS])
    if task or role or not kinds or not archive.is_on:
        return hits
    found = (
        in_the_past(workspace, searcher, query, limit - min(len(hits), (limit + 1) // 2), kinds, paths)
        if limit > 1 or not hits
        else []
    )
    if len(hits) + len(found) > limit:
        workspace.tell("more notes match; a larger limit, or a kind of note, lists them")
        hits = hits[: limit - len(found)]
    scale = min(hits[-1].score / found[0].score, 1) if hits and found and found[0].score else 1
    return [*hits, *(hit._replace(score=float(f"{hit.score * scale:.4g}")) for hit in found)]


def in_the_past(
    workspace: Workspace, searcher: Searcher, query: str, limit: int, kinds: Sequence[Kind], paths: Sequence[str]
) -> list[Hit]:
    archive = Archive(workspace)
    try:
        with archive.reading() as past:
            refine = searcher.refiner(PastCorpus(past), access.VECTORS, query) if past else None
            hits = finding.find(past, query, limit, kinds, paths, archive.may_see, refine) if past else []
            return [*_checked(workspace, past, hits[:_CHECKED]), *hits[_CHECKED:]] if past else []
    except StoreError as error:
        workspace.tell(f"the past was not searched, and `passdown past` may mend it: {error}")
        return []


def _checked(workspace: Workspace, past: PastFile, hits: Sequence[Hit]) -> Iterator[Hit]:
    deadline = time.monotonic() + _SECONDS
    for hit in hits:
        row = past.starting(hit.id, 1)[0]
        yield hit._replace(stale=currency.warning(past, workspace.project, row, hit.snippet, deadline))


def switch_meaning(workspace: Workspace, searcher: Searcher, on: bool, model: str | None) -> int:
    """Returns the notes indexed."""
    indexed = searcher.switch(on, model)
    with Archive(workspace).reading() as past:
        if on and past:
            searcher.embed(PastCorpus(past), access.VECTORS)
    return indexed
