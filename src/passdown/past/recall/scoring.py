"""Scores commits, and the sections of conversations and documents, against a question: all on one scale."""

import math
from collections import defaultdict
from statistics import fmean

from passdown.past import outline
from passdown.past.recall.query import Query
from passdown.search import phrases
from passdown.search.ranking import Ranking
from passdown.store.index import phrase
from passdown.store.past import COMMITS, PASSAGES, PER_ITEM, PastFile

_EFFORT = 100_000  # index entries
_DAMPED = 0.5  # SQLite's BM25 favours short texts so much that a word of narration would beat an explanation


def _matches(past: PastFile, table: str, query: str) -> dict[int, float]:
    """By the keys of sections. A commit has one."""
    found = past.match(table, query, -1)
    return found if table == PASSAGES else {n * PER_ITEM: score for n, score in found.items()}


def sections_by_words(past: PastFile, query: Query) -> Ranking:
    """The rarest words are taken until the effort is spent."""
    size, tables = outline.load(past).size(COMMITS) + past.passage_count(), (COMMITS, PASSAGES)
    holders = {
        stem: sum(past.holders(table, phrase(word), _EFFORT // 4) for table in tables)
        for stem, word in query.spelled.items()
    }
    scores, spent = defaultdict[int, float](float), 0
    for stem in sorted(holders, key=holders.__getitem__):
        if scores and (spent := spent + holders[stem]) > _EFFORT:
            break
        idf = query.stress[stem] * math.log((max(size, holders[stem]) + 1) / (holders[stem] + 0.5))
        for found in filter(None, (_matches(past, table, phrase(query.spelled[stem])) for table in tables)):
            usual = fmean(found.values())
            for key, score in found.items():
                scores[key] += idf * (score / usual) ** _DAMPED
    if required := " AND ".join(phrases.in_query(query.text)):
        scores = defaultdict(
            float, {key: scores[key] or 1 for table in tables for key in _matches(past, table, required)}
        )
    return sorted(scores.items(), key=lambda pair: (-pair[1], pair[0]))
