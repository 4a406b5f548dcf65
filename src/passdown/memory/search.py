"""Word search: one ranking for the search command, the brief and the prompt hook."""

from collections.abc import Sequence
from typing import Any

from passdown.base.clock import DAY
from passdown.base.text import whole
from passdown.memory import words
from passdown.memory.note import Note, from_view
from passdown.store import index
from passdown.store import notes as view
from passdown.store.sqlite import Database

# How many index entries a query may score. The rarest words say most, so they are taken first until this is spent.
QUICK, THOROUGH = 2_500, 25_000
MAX_QUERY = 20_000  # characters of a query that are read
_MAX_TERMS = 64
_POOL = 150
_NEWER, _HALF_LIFE = 0.6, 30 * DAY
_LEND, _TOGETHER = 0.3, 600.0


def _chosen(db: Database, query: str, effort: int) -> tuple[list[str], int | None]:
    """The terms to search for and, where even the rarest is too common, the position to start from."""
    query = whole(query[:MAX_QUERY])
    terms = words.terms(query) or list(dict.fromkeys(words.split(query, query=True)))
    last = view.last_position(db)
    rare = sorted(
        (index.frequency(db, term, last), n, term)
        for n, term in enumerate(terms[: _MAX_TERMS * (1 if effort <= QUICK else 4)])
    )
    chosen, spent = list[str](), 0
    for frequency, _, term in [entry for entry in rare if entry[0]][:_MAX_TERMS]:
        if chosen and spent + frequency > effort and (effort <= QUICK or len(chosen) >= 3):
            break
        chosen.append(term)
        spent += frequency
    return chosen, last - last * effort // spent if spent > effort and effort <= QUICK else None


def scored_rows(
    db: Database, query: str, limit: int, effort: int, where: tuple[str, list[Any]] = ("", [])
) -> tuple[list[tuple[int, float]], dict[int, view.Found]]:
    """Index rows with their scores, best first, and the notes among them."""
    terms, after = _chosen(db, query, effort)
    pool = max(limit * 3, _POOL if effort > QUICK else 0)
    scores = dict(index.match(db, terms, pool, after=after, where=where)) if terms else {}
    notes = {found[0]: found for found in view.at_positions(db, scores)} if scores else {}
    return rerank(scores, {n: found[1] for n, found in notes.items()}), notes


def rerank(scores: dict[int, float], times: dict[int, float]) -> list[tuple[int, float]]:
    """A newer note counts for a little more, and notes written together are usually about one thing."""
    newest = max(times.values(), default=0.0)
    ranked = {}
    for row, score in scores.items():
        if row in times:
            near = [n for n in (row - 1, row + 1) if n in times and abs(times[n] - times[row]) <= _TOGETHER]
            score += _LEND * sum(scores[n] for n in near)
        age = newest - times.get(row, newest - _HALF_LIFE)
        ranked[row] = score * (1 + _NEWER * 0.5 ** (age / _HALF_LIFE))
    return sorted(ranked.items(), key=lambda item: (-item[1], -item[0]))


def matching_notes(
    db: Database, query: str, limit: int, effort: int, *, kind: str | None = None
) -> list[tuple[Note, float, float]]:
    """Open notes, best first, each with its time and score."""
    where = view.filters(kind=kind, task=None, role=None, status="open") if kind else ("", [])
    ranked, notes = scored_rows(db, query, limit, effort, where)
    found = ((from_view(notes[row][2]), notes[row][1], score) for row, score in ranked if row in notes)
    return [entry for entry in found if entry[0].status == "open"][:limit]


def fuse(rankings: Sequence[tuple[float, Sequence[tuple[int, float]]]]) -> list[tuple[int, float]]:
    """One ranking from several weighted ones, each scaled so that its best is 1 and its worst 0."""
    fused: dict[int, float] = {}
    for weight, ranking in rankings:
        best, worst = (ranking[0][1], ranking[-1][1]) if ranking else (0.0, 0.0)
        for row, score in ranking:
            fused[row] = fused.get(row, 0.0) + weight * ((score - worst) / (best - worst) if best > worst else 1.0)
    return sorted(fused.items(), key=lambda item: (-item[1], -item[0]))
