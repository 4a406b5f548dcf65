"""One search over notes and the past. Notes come first: someone chose to write them down."""

from collections.abc import Iterable, Sequence

from passdown.base.errors import InvalidInput, StoreError
from passdown.memory.note import KINDS as NOTE_KINDS
from passdown.memory.note import path_key
from passdown.memory.notes import usage
from passdown.memory.workspace import Workspace
from passdown.past import access
from passdown.past.archive import KINDS, Archive
from passdown.past.recall import finding
from passdown.past.recall.corpus import PastCorpus
from passdown.search.hit import Hit
from passdown.search.notes import check_limit
from passdown.search.searcher import Searcher
from passdown.store.past import Kind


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
    if len(hits) == limit:
        workspace.tell("notes filled the limit; the kinds `commit`, `conversation` and `document` search the past")
        return hits
    found = in_the_past(workspace, searcher, query, limit - len(hits), kinds, paths)
    scale = min(hits[-1].score / found[0].score, 1) if hits and found and found[0].score else 1
    return [*hits, *(hit._replace(score=float(f"{hit.score * scale:.4g}")) for hit in found)]


def in_the_past(
    workspace: Workspace, searcher: Searcher, query: str, limit: int, kinds: Sequence[Kind], paths: Sequence[str]
) -> list[Hit]:
    archive = Archive(workspace)
    try:
        with archive.reading() as past:
            refine = searcher.refiner(PastCorpus(past), access.VECTORS, query) if past else None
            return finding.find(past, query, limit, kinds, paths, archive.may_see, refine) if past else []
    except StoreError as error:
        workspace.tell(f"the past was not searched, and `passdown past` may mend it: {error}")
        return []


def switch_meaning(workspace: Workspace, searcher: Searcher, on: bool, model: str | None) -> int:
    """Returns the notes indexed."""
    indexed = searcher.switch(on, model)
    with Archive(workspace).reading() as past:
        if on and past:
            searcher.embed(PastCorpus(past), access.VECTORS)
    return indexed
