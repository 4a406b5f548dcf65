"""Orders commits for a search. Pure, but for reading the index."""

import math
import os
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from passdown.base.clock import DAY
from passdown.past.recall.passages import stems_in
from passdown.past.recall.query import Query
from passdown.store.past import PastFile, Row
from passdown.text.reasons import SWEEP


class Features(NamedTuple):
    """Each is about 0 to 1, but for the logarithms `age` and `width`."""

    bm25: float
    words: float  # of the query's idf; in a young repository BM25 gives most words no weight
    rarest: float
    path_words: float  # of the query's idf that only its files' names hold
    reason: float
    age: float
    # Given files:
    file: float  # more for one that few commits touch
    width: float


# Fitted by `bench fitting`, on commits that name an earlier one as what they mend.
WEIGHTS = Features(bm25=5.13, words=1.51, rarest=3.07, path_words=6.1, reason=1.16, age=-0.56, file=3.06, width=0.78)


def of_commits(
    past: PastFile,
    query: Query,
    rows: Sequence[Row],
    bm25: Mapping[int, float],
    files: Mapping[str, Sequence[int]],
    size: int,
) -> list[Features]:
    """`files` holds the positions of each given file's commits."""
    idf = {stem: value * query.stress[stem] for stem, value in query.idf.items()}
    whole, best, newest = (
        sum(idf.values()) or 1,
        max((bm25.get(row.n, 0) for row in rows), default=0) or 1,
        max((r.at for r in rows), default=0),
    )
    touching = {path: set(found) for path, found in files.items()}

    def share(stems: set[str]) -> float:
        return sum(idf[stem] for stem in stems & idf.keys()) / whole

    def of(row: Row) -> Features:
        held = set(stems_in(past.body(row.n)[:4000]))
        paths = [path for path, name in past.touches_of(row.n) if not name]
        own = [path for path, found in touching.items() if row.n in found]
        return Features(
            bm25=bm25.get(row.n, 0) / best,
            words=share(held),
            rarest=max((query.idf[stem] for stem in held & idf.keys()), default=0),
            path_words=share(set(stems_in(" ".join(map(os.path.basename, paths[:40])))) - held),
            reason=row.weight,
            age=math.log(1 + (newest - row.at) / (90 * DAY)),
            file=max((math.log(max(size, 1000) / len(files[path])) / 10 for path in own), default=0),
            # A change that reaches several files is more often what began a thing; a sweep is not.
            width=math.log(1 + min(row.width, (2 * SWEEP) ** 2 / max(row.width, 1))) if files else 0,
        )

    found = list(map(of, rows))
    most = max((each.words for each in found), default=0) or 1
    return [each._replace(words=each.words / most) for each in found]


def score(found: Features) -> float:
    return math.exp(sum(weight * value for weight, value in zip(WEIGHTS, found, strict=True)) / 4)
