"""Searches the past, for someone who has asked."""

from collections.abc import Callable, Collection, Mapping, Sequence
from itertools import pairwise, takewhile
from typing import get_args

from passdown.base.clock import stamp
from passdown.base.globs import is_glob, matches
from passdown.base.strings import clip
from passdown.past import links, outline, sections
from passdown.past.quotation import Said
from passdown.past.recall import features, places
from passdown.past.recall.query import Query
from passdown.past.recall.scoring import sections_by_words
from passdown.search import phrases
from passdown.search.hit import Hit
from passdown.search.ranking import Ranking
from passdown.store.past import COMMITS, PER_ITEM, Kind, PastFile, Row
from passdown.text import words
from passdown.text.prose import without_bold

_WORDS, _EFFORT = 64, 100_000
_POOL, _RANKED = 250, 2000  # commits that are ordered by their features; items that are ranked at all
_CONSIDERED = 0.35
_LEADING, _LONG, _SHORT = 6, 440, 160  # the first hits have snippets long enough to hold an answer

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


def _best_sections(ranked: Ranking, among: Collection[int] | None) -> dict[int, tuple[float, int]]:
    """By position, each item's best: its score, and its place in the item."""
    best: dict[int, tuple[float, int]] = {}
    for key, score in ranked:
        n, place = divmod(key, PER_ITEM)
        if len(best) < _RANKED or (among and n in among):
            best.setdefault(n, (score, place))
    return best


def _by_features(
    past: PastFile, query: Query, on: Mapping[str, list[int]], scores: dict[Row, float], wanted: Callable[[Row], bool]
) -> None:
    """The commits keep their scores between them, but share them out in the fitted order."""
    found = commit_features(past, query, on, _POOL, wanted)
    fitted = [
        row for row, own in sorted(found, key=lambda pair: -features.score(pair[1])) if own.bm25 or own.path_words
    ]
    theirs = sorted((score for row, score in scores.items() if row.kind == "commit"), reverse=True)
    rest = [row for row in sorted(scores, key=lambda row: -scores[row]) if row.kind == "commit"]
    for at, row in enumerate(dict.fromkeys([*fitted, *rest])):
        scores[row] = (theirs[min(at, len(theirs) - 1)] if theirs else 1) * (1 - at * 1e-6)


def find(
    past: PastFile,
    text: str,
    limit: int,
    kinds: Collection[Kind],
    files: Sequence[str],
    may_see: Callable[[Row], bool],
    refine: Refine | None = None,
) -> list[Hit]:
    """An item is as good as its best section. The order does not depend on the limit, so that pages fit together.

    With `files`, a commit that does not touch them is kept only where it outranks something that does.
    """
    on, is_exact = positions_on(past, files), bool(phrases.in_query(text))
    touching = {n for positions in on.values() for n in positions}
    if files and not touching:
        return []

    def wanted(row: Row) -> bool:
        return row.kind in kinds and may_see(row) and (not files or row.kind == "commit" or row.n in touching)

    query = Query(past, COMMITS, outline.load(past).size(COMMITS), text, _WORDS)
    ranked = sections_by_words(past, query)
    if is_refined := refine and not (files or is_exact):
        ranked = refine(ranked)
    if len(kinds) < len(get_args(Kind)):  # or other kinds would use up the places
        own = {row.n for kind in kinds for row in past.newest(kind)}
        ranked = [pair for pair in ranked if pair[0] // PER_ITEM in own]
    best = _best_sections(ranked, touching)
    scores = {row: best[row.n][0] * _standing_of(row) for row in past.at_positions(best) if wanted(row)}
    if "commit" in kinds and not is_exact and (files or (len(kinds) == 1 and not is_refined)):
        _by_features(past, query, on, scores, wanted)
    rows = sorted(scores, key=lambda row: (-scores[row], -row.at))
    if files:
        rows = rows[: 1 + max((at for at, row in enumerate(rows) if row.n in touching), default=len(rows))]
    chosen: dict[object, Row] = {}
    for row in takewhile(lambda _: len(chosen) < limit, rows):  # a cherry-pick has its original's words
        chosen.setdefault(past.body(row.n) if row.kind == "commit" and row.weight else row.n, row)
    return [
        _hit(past, row, scores[row], best.get(row.n, (0, 0))[1], text, _LONG if at < _LEADING else _SHORT)
        for at, row in enumerate(chosen.values())
    ]


def _standing_of(row: Row) -> float:
    """What was committed or written up with its reasons has been thought over; a conversation is still thinking."""
    return 1 if row.kind == "conversation" else 1 + _CONSIDERED * min(row.weight / 0.3, 1)


def standing(past: PastFile, row: Row) -> str | None:
    """What a reader must know before relying on it."""
    if row.kind == "commit" and (reverts := [other for other, undoes in links.later(past, row) if undoes]):
        again = any(undoes for _, undoes in links.later(past, reverts[-1]))
        return f"reverted by {reverts[-1].id[:8]}" + ", then restored" * again
    unmerged = row.branches and f"only on {', '.join(row.branches.split()[:3])}"
    return ", ".join(filter(None, (row.status, unmerged))) or None


def _hit(past: PastFile, row: Row, score: float, place: int, query: str, length: int) -> Hit:
    """A short match is followed by what was said next, which may be the answer, or a refusal."""
    said, *later = (sections.of_item(row, past.body(row.n)) or [Said("", 0, row.title)])[place : place + 4]
    text = without_bold(said.text).strip()
    for before, after in pairwise([said, *later]):
        if len(text) >= _LONG:
            break
        text += f"\n{after.speaker * (after.line != before.line)}{without_bold(after.text).strip()}"
    snippet = said.speaker + (
        clip(text, length) if len(said.text) < length else words.snippet(without_bold(said.text), query, length)
    )
    if row.kind == "commit" and not snippet.startswith(row.title[:30]):
        snippet = f"{row.title[:80]} {snippet}"
    path = row.id if row.kind == "document" else None
    at, rounded = stamp(max(row.at, 0)), float(f"{score:.4g}")
    hit = Hit(
        row.id,
        row.kind,
        said.speaker + (text if row.kind == "commit" else clip(text, 690)),
        snippet,
        rounded,
        standing(past, row),
        at,
    )
    return hit._replace(path=path, title=row.title, line=said.line or None)
