"""Searches the past, for someone who has asked."""

from collections.abc import Callable, Collection, Mapping, Sequence

from passdown.base.clock import stamp
from passdown.base.globs import is_glob, matches
from passdown.past import links, outline
from passdown.past.recall import excerpt, features, passages, places
from passdown.past.recall.fit import best_fit
from passdown.past.recall.query import Query
from passdown.search.hit import Hit
from passdown.search.ranking import Ranking
from passdown.store.past import COMMITS, PROSE, Kind, PastFile, Row
from passdown.text import words

_WORDS, _EFFORT = 64, 100_000
_POOL, _READ = 250, 30
_EXCERPT = 700  # characters of a conversation or document in a hit
Refine = Callable[[Ranking], Ranking]


def positions_on(past: PastFile, files: Sequence[str]) -> dict[str, list[int]]:
    """For each file, folder or glob, the items that touch it under any of its names; the latest first."""
    found = {}
    for given in files:
        paths = [path for path in past.paths() if matches(path, given)] if is_glob(given) else [given]
        names = (pair for path in paths for pair in places.names_of(past, path))
        if positions := list(dict.fromkeys(n for name, until in names for n in past.positions_under(name, until))):
            found[given] = positions
    return found


def commit_features(
    past: PastFile, query: Query, on: Mapping[str, list[int]], pool: int, wanted: Callable[[Row], bool]
) -> list[tuple[Row, features.Features]]:
    among = [n for positions in on.values() for n in positions]
    bm25 = query.match(pool, _EFFORT) | (query.match(pool, _EFFORT, among) if among else {})
    ends = (n for positions in on.values() for n in (*positions[:10], positions[-1]) if bm25)
    rows = [row for row in past.at_positions({*bm25, *ends}) if row.kind == "commit" and wanted(row)]
    return list(
        zip(rows, features.of_commits(past, query, rows, bm25, on, outline.load(past).size(COMMITS)), strict=True)
    )


def _prose(past: PastFile, query: Query, among: list[int] | None, limit: int, wanted: Callable[[Row], bool]) -> Ranking:
    bm25 = query.match(max(_POOL, 4 * limit), _EFFORT, among)
    rows = sorted(filter(wanted, past.at_positions(bm25)), key=lambda row: -bm25[row.n])[: max(_READ, limit)]
    ranked = []
    for position, row in enumerate(rows):
        fit = best_fit(query, passages.of_item(row, past.body(row.n))) if position < _READ else None
        close = fit.share + 0.1 * min(fit.phrases, 3) if fit else 0
        ranked.append((row.n, (bm25[row.n] / bm25[rows[0].n] + 2 * close) * (0.7 + 0.3 * row.weight)))
    return sorted(ranked, key=lambda pair: -pair[1])


def find(
    past: PastFile,
    text: str,
    limit: int,
    kinds: Collection[Kind],
    files: Sequence[str],
    may_see: Callable[[Row], bool],
    refine: Refine | None = None,
) -> list[Hit]:
    """With `files`, what does not touch them is kept only where it outranks something that does."""
    sizes, on = outline.load(past), positions_on(past, files)
    touching = {n for positions in on.values() for n in positions}
    if files and not touching:
        return []

    def wanted(row: Row) -> bool:
        return row.kind in kinds and may_see(row)

    queries = {table: Query(past, table, sizes.size(table), text, _WORDS) for table in (COMMITS, PROSE)}
    ranked: Ranking = []
    if "commit" in kinds:
        found = commit_features(past, queries[COMMITS], on, max(_POOL if files else _POOL // 3, 2 * limit), wanted)
        scores = sorted(
            ((row.n, features.score(own)) for row, own in found if own.bm25 or own.path_words),
            key=lambda pair: -pair[1],
        )
        ranked += _levelled(past, queries[COMMITS], scores)
    if set(kinds) - {"commit"}:
        ranked += _levelled(past, queries[PROSE], _prose(past, queries[PROSE], list(touching) or None, limit, wanted))
    ranked.sort(key=lambda pair: -pair[1])
    ranked = refine(ranked) if refine and not files else ranked
    if files:
        ranked = ranked[: 1 + max((at for at, (n, _) in enumerate(ranked) if n in touching), default=len(ranked))]
    rows = {row.n: row for row in past.at_positions(n for n, _ in ranked[: 4 * limit + 200]) if wanted(row)}
    best: dict[object, tuple[Row, float]] = {}
    for n, score in ranked:
        if (row := rows.get(n)) and len(best) < limit:  # a cherry-pick has its original's words
            best.setdefault(past.body(n) if row.kind == "commit" and row.weight else n, (row, score))
    return [_hit(past, row, score, queries[PROSE]) for row, score in best.values()]


def _levelled(past: PastFile, query: Query, ranked: Ranking) -> Ranking:
    """Scores from the two indexes do not compare, so each's best is scored by how much of the query it holds."""
    if not ranked:
        return []
    (row,) = past.at_positions([ranked[0][0]])
    level = (best_fit(query, passages.of_item(row, past.body(row.n))).share + 0.05) * (0.7 + 0.3 * row.weight)
    return [(n, level * score / ranked[0][1]) for n, score in ranked]


def standing(past: PastFile, row: Row) -> str | None:
    """What a reader must know before relying on it."""
    if row.kind == "commit" and (reverts := [other for other, undoes in links.later(past, row) if undoes]):
        again = any(undoes for _, undoes in links.later(past, reverts[-1]))
        return f"reverted by {reverts[-1].id[:8]}" + ", then restored" * again
    unmerged = row.branches and f"only on {', '.join(row.branches.split()[:3])}"
    return ", ".join(filter(None, (row.status, unmerged))) or None


def _hit(past: PastFile, row: Row, score: float, query: Query) -> Hit:
    text = past.body(row.n)
    if row.kind != "commit":
        said = excerpt.choose(passages.of_item(row, text), query.idf, _EXCERPT)
        text = "\n".join(each.speaker + each.text for each in said) or row.title
    snippet = words.snippet(text, query.text)
    if row.kind == "commit" and not snippet.startswith(row.title[:30]):
        snippet = f"{row.title[:80]} {snippet}"
    path = row.id if row.kind == "document" else None
    at, rounded = stamp(max(row.at, 0)), float(f"{score:.4g}")
    return Hit(row.id, row.kind, text, snippet, rounded, standing(past, row), at, path=path, title=row.title)
