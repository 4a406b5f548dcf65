"""Search as people and agents use it: over notes, tasks and artifacts, with whole texts and snippets."""

from collections.abc import Callable, Iterator, Sequence
from heapq import heappush, heappushpop

from passdown.base.errors import InvalidInput
from passdown.base.globs import matches
from passdown.memory import lookup, task
from passdown.memory.note import KINDS, Note, from_view, kind_name
from passdown.memory.notes.staleness import Tree
from passdown.memory.tasks.artifacts import read_artifact
from passdown.memory.workspace import Workspace, role_name
from passdown.search import phrases, ranking
from passdown.search.hit import Hit
from passdown.search.ranking import Ranking
from passdown.store import index
from passdown.store import notes as view
from passdown.store.sqlite import Database
from passdown.text import words

MAX_HITS = 1000
_RESOLVED, _STALE = 0.7, 0.5
_EXPLAINED = 20  # hits, for which git is asked what made them stale
_OPEN = view.filters(open_only=True)


def check_limit(limit: int) -> None:
    if not 0 < limit <= MAX_HITS:
        raise InvalidInput(f"the limit must be from 1 to {MAX_HITS:,}")


def find(
    workspace: Workspace,
    query: str,
    limit: int,
    *,
    kind: str | None = None,
    task: str | None = None,
    role: str | None = None,
    all: bool = False,
    files: Sequence[str] = (),
    refine: Callable[[Ranking], Ranking] | None = None,
    closed: bool = True,
) -> list[Hit]:
    """With `all`, superseded notes are shown as themselves instead of giving way to what replaced them."""
    check_limit(limit)
    db, documents = workspace.current.db, kind in ("task", "artifact")
    task_id = task and lookup.task_id(workspace.log, task)
    narrowed = not documents and bool(kind or task or role)
    where = (
        view.filters(kind=kind and kind_name(kind), task=task_id, role=role and role_name(role)) if narrowed else None
    )
    if files:
        if documents:
            return []
        where, narrowed = view.among(where or view.filters(), _about(db, files)), True
    with db.transaction("DEFERRED"):
        narrowing = index.Documents(kind == "artifact", task_id) if documents else where
        exact = phrases.in_query(query)
        ranked = ranking.rank(
            db, query, limit, ranking.THOROUGH, narrowing if closed else index.Unclosed(narrowing), exact
        )
        ranked = refine(ranked) if refine and not (narrowed or documents or exact) else ranked
        best = _best(workspace, ranked, limit, all, closed)
        if (
            not documents
            and not refine
            and len(ranked) >= limit
            and sum(hit.is_open for hit in best.values()) < limit / 2
        ):
            # Closed notes may have filled the ranking, and an open one counts for more.
            where = where or view.filters()
            ranked = ranking.rank(
                db, query, limit, ranking.THOROUGH, (f"{where[0]} AND {_OPEN[0]}", where[1] + _OPEN[1]), exact
            )
            best = _best(workspace, ranked, limit, all, closed) | best
    chosen = sorted(best.values(), key=lambda hit: -hit.score)[:limit]
    chosen = [_with_cause(workspace, hit) if hit.stale and at < _EXPLAINED else hit for at, hit in enumerate(chosen)]
    return [hit._replace(snippet=words.snippet(hit.text, query), score=float(f"{hit.score:.4g}")) for hit in chosen]


def _with_cause(workspace: Workspace, hit: Hit) -> Hit:
    found = view.get(workspace.log.db, hit.id)
    return hit._replace(stale=Tree.of(workspace).staleness(from_view(found[2]), with_commit=True)) if found else hit


def find_linked(workspace: Workspace, query: str, limit: int, kind: str | None) -> list[Hit]:
    """Each link's best, in their order, with no score."""
    from passdown.memory import linked

    if kind in ("task", "artifact"):
        return []
    kinds = [kind_name(kind)] if kind else list(KINDS)
    notes = linked.notes(
        workspace, lambda db: (note for note, _, _ in ranking.matching_notes(db, query, limit, ranking.THOROUGH, kinds))
    )
    return [note_hit(note, 0.0, None)._replace(snippet=words.snippet(note.text, query)) for note in notes]


def note_hit(note: Note, score: float, stale: str | None) -> Hit:
    return Hit(
        note.id,
        note.kind,
        note.text,
        "",
        score,
        note.status,
        note.created_at,
        note.why,
        note.task,
        stale,
        source=note.source,
    )


def task_hit(found: task.Task, score: float) -> Hit:
    text = task.text_of(found)
    return Hit(found.id, "task", text, "", score, found.status, found.created_at, task=found.id, title=found.title)


def _best(
    workspace: Workspace, ranked: Ranking, limit: int, all: bool, closed: bool
) -> dict[tuple[str, str | None], Hit]:
    """Reads on until no row that is left could displace one of the best."""
    best: dict[tuple[str, str | None], Hit] = {}
    leading: list[float] = []
    for ceiling, hit in _hits(workspace, ranked, all):
        if len(leading) >= limit and ceiling <= leading[0]:
            break
        if (closed or not hit.is_closed) and best.setdefault((hit.id, hit.path), hit) is hit:
            (heappushpop if len(leading) >= limit else heappush)(leading, hit.score)
    return best


def _about(db: Database, files: Sequence[str]) -> list[str]:
    """The paths and globs of notes that take in one of these, or that one of these takes in."""
    return [path for path in view.paths(db) if any(matches(file, path) or matches(path, file) for file in files)]


def _hits(workspace: Workspace, ranked: Ranking, all: bool) -> Iterator[tuple[float, Hit]]:
    """Each with its row's score, which its own cannot exceed."""
    tree = Tree.of(workspace)
    for row, score, stored in ranking.notes_in(workspace.log.db, ranked):
        if stored:
            found = from_view(stored[2])
            for note in [found] if all else _current(workspace, found):
                stale = tree.staleness(note)
                weight = (1 if note.is_open else _RESOLVED) * (_STALE if stale else 1)
                yield score, note_hit(note, score * weight, stale)
        elif row < 0:
            task_id, path = index.document(workspace.log.db, row)
            if path and (text := read_artifact(workspace.project.root, path)):
                yield (score, Hit(task_id, "artifact", text, "", score, task=task_id, path=path))
            elif not path and (owner := task.from_state(task_id, workspace.state(f"task:{task_id}"))):
                yield score, task_hit(owner, score)


def _current(workspace: Workspace, note: Note) -> list[Note]:
    """The note, or what replaced it in the end."""
    queue, seen = [note], {note.id}
    for at in queue:
        for id in at.superseded_by:
            if id not in seen and (found := view.get(workspace.log.db, id)):
                seen.add(id)
                queue.append(from_view(found[2]))
    return [at for at in queue if at.status != "superseded"] or [note]
