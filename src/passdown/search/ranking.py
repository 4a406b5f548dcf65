"""Word search: one ranking for the search command, the brief and the prompt hook."""

import time
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import islice

from passdown.base.clock import DAY
from passdown.base.values import whole
from passdown.memory.note import KINDS, Note, from_view
from passdown.store import index
from passdown.store import notes as view
from passdown.store.sqlite import Database
from passdown.text import words

# How many index entries a query may score. The rarest words say most, so they are taken first until this is spent.
# A glance is for a start, which is waited for in a cold process, and for finding a note's near twins.
GLANCE, QUICK, THOROUGH = 1_500, 14_000, 25_000
MAX_QUERY = 20_000  # characters of a query that are read
_MAX_TERMS = 64
_POOL, _BATCH = 400, 50
_HALF_LIFE = 60 * DAY
LENT = {1: 0.3, 2: 0.15}  # of a note's score, to those written one and two places away
_TOGETHER = 600.0  # seconds
_SHORT_QUERY = 10  # words

Ranking = list[tuple[int, float]]
Match = tuple[Note, float, float]


def weigh(query: str) -> dict[str, int]:
    """A word counts for more if the query repeats it, or opens with it."""
    said = words.split(query, query=True)
    tally = Counter(word for word in said if word not in words.STOP) or Counter(said)
    opening, _, rest = query.replace("\n", ". ").partition(". ")
    first = words.terms(opening) if rest.strip() else ()
    return {word: min(times, 3) + (word in first) for word, times in tally.items()}


def _chosen(db: Database, weights: dict[str, int], effort: int) -> tuple[list[str], int | None]:
    """The terms to search for and, where even the rarest is too common, the position to start from."""
    last, quick = view.last_position(db), effort <= QUICK
    considered = sorted(weights, key=lambda term: -weights[term])[
        : _MAX_TERMS // 2 if effort <= GLANCE else _MAX_TERMS * 4
    ]
    rare = sorted((frequency, term) for term in considered if (frequency := index.frequency(db, term, last)))
    chosen, spent = list[str](), 0
    for taken, (frequency, term) in enumerate(rare[:_MAX_TERMS]):
        if taken >= (1 if quick else 3) and spent + frequency > effort:
            break
        chosen += [term] * weights[term]
        spent += frequency
    return chosen, last - last * effort // spent if quick and spent > effort else None


def rank(
    db: Database, query: str, limit: int, effort: int, where: index.Narrowing = None, phrases: Sequence[str] = ()
) -> Ranking:
    """Rows of the index with their scores, best first."""
    weights = weigh(whole(query[:MAX_QUERY]))
    terms, after = _chosen(db, weights, effort)
    pool = max(limit * 3, _POOL) if effort > QUICK else limit * 2
    found = index.match(db, terms, pool, after=after, where=where, phrases=phrases) if terms else []
    if after is not None and not found:  # the recent entries were all filtered out
        found = index.match(db, terms, pool, where=where)
    # Only a fixed number lend each other score, so that a longer list begins as a shorter one does.
    return [*rerank(db, dict(found[:_POOL]), len(weights)), *found[_POOL:]]


def rerank(db: Database, scores: dict[int, float], query_words: int) -> Ranking:
    """The newest note counts double. Notes written together are usually about one thing, so they lend each other
    some of their score, which makes up for the words that a short query lacks."""
    times = view.times(db, scores)
    soon = time.time() + DAY  # a note from a fast clock must not make all the others old
    newest, lending = (
        max((at for at in times.values() if at < soon), default=0.0),
        min(1.0, _SHORT_QUERY / max(query_words, 1)) ** 2,
    )
    ranked = dict(scores)
    for row, at in times.items():
        for distance, share in LENT.items():
            if abs(times.get(near := row + distance, -1e18) - at) <= _TOGETHER:
                ranked[row] += lending * share * scores[near]
                ranked[near] += lending * share * scores[row]
    aged = (
        (row, score * (1 + 0.5 ** (max(newest - times.get(row, newest - _HALF_LIFE), 0) / _HALF_LIFE)))
        for row, score in ranked.items()
    )
    return sorted(aged, key=lambda item: (-item[1], -item[0]))


def notes_in(db: Database, ranked: Ranking) -> Iterator[tuple[int, float, view.Found | None]]:
    """Each row with its score and, unless it is a task's or an artifact's, its note, read when it is needed."""
    for start in range(0, len(ranked), 20):
        page = dict(ranked[start : start + 20])
        notes = {found[0]: found for found in view.at_positions(db, page)}
        yield from ((row, score, notes.get(row)) for row, score in page.items())


def matching_notes(
    db: Database, query: str, limit: int, effort: int, kinds: Sequence[str] = tuple(KINDS)
) -> list[Match]:
    """Notes in force, best first, each with its time and score."""
    if effort <= QUICK:
        return matching_each(db, query, limit, [kinds], effort)[0]
    return _matches(db, rank(db, query, limit, effort, view.in_force(kinds))[:limit])


def matching_each(
    db: Database, query: str, limit: int, groups: Sequence[Sequence[str]], effort: int = QUICK
) -> list[list[Match]]:
    """For each group of kinds, its best notes in force, so that no group crowds another out. One quick pass."""
    weights = weigh(whole(query[:MAX_QUERY]))
    terms, after = _chosen(db, weights, effort)
    scored, pools = index.match(db, terms, -1, after=after) if terms else [], [dict[int, float]() for _ in groups]
    for start in range(0, len(scored), _BATCH):  # reading a note costs more than scoring it, so only as many as needed
        kinds = view.kinds_in_force(db, (batch := dict(scored[start : start + _BATCH])))
        for group, pool in zip(groups, pools, strict=True):
            fitting = (entry for entry in batch.items() if kinds.get(entry[0]) in group)
            pool.update(islice(fitting, limit * 2 - len(pool)))
        if all(len(pool) == limit * 2 or not group for group, pool in zip(groups, pools, strict=True)):
            break
    for group, pool in zip(groups, pools, strict=True):
        if group and after is not None and not pool:  # the recent entries were all filtered out
            pool.update(index.match(db, terms, limit * 2, where=view.in_force(group)))
    return [_matches(db, rerank(db, pool, len(weights))[:limit]) for pool in pools]


def _matches(db: Database, ranked: Ranking) -> list[Match]:
    return [(from_view(found[2]), found[1], score) for _, score, found in notes_in(db, ranked) if found]


def common_stems(db: Database, text: str, kinds: Sequence[str]) -> frozenset[str]:
    """The text's words that so many such notes in force hold that sharing them says little."""
    last = view.last_position(db)
    many = max(sum(number for kind, number in view.open_counts(db).items() if kind in kinds) // 40, 20)
    held = {term: index.frequency(db, term, last) for term in words.terms(text)[:_MAX_TERMS] if last > many}
    return frozenset(
        words.stem(term)
        for term, times in held.items()
        if times > many and times * index.share(db, term, view.in_force(kinds)) > many
    )


def fuse(rankings: Sequence[tuple[float, Ranking]]) -> Ranking:
    """One ranking from several weighted ones, each scaled so that its best is 1 and its worst 0."""
    fused: dict[int, float] = {}
    for weight, ranking in rankings:
        best, worst = (ranking[0][1], ranking[-1][1]) if ranking else (0.0, 0.0)
        for row, score in ranking:
            fused[row] = fused.get(row, 0.0) + weight * ((score - worst) / (best - worst) if best > worst else 1.0)
    return sorted(fused.items(), key=lambda item: (-item[1], -item[0]))
