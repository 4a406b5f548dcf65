"""How well an item's best stretch answers a prompt. Pure."""

from collections.abc import Sequence
from typing import NamedTuple

from passdown.past.recall.passages import Passage
from passdown.past.recall.query import Query

_STRETCH = 1500  # characters
_TELLING = 0.45


class Fit(NamedTuple):
    """`shared` is the idf of the words in common, and `share` that against all of the prompt's.

    `telling` counts the rare words among them, and `phrases` is the idf of pairs that stand together in both.
    """

    shared: float
    share: float
    telling: int
    phrases: float
    start: int
    end: int


def best_fit(query: Query, passages: Sequence[Passage]) -> Fit:
    idf, best = query.idf, Fit(0, 0, 0, 0, 0, 0)
    held = [passage.stems.intersection(idf) for passage in passages]
    whole = sum(idf.values()) or 1
    for start in (at for at, stems in enumerate(held) if stems):
        end, size = start, 0
        while end < len(passages) and size < _STRETCH:
            size, end = size + len(passages[end].text), end + 1
        stems = frozenset().union(*held[start:end])
        if (shared := sum(idf[stem] for stem in stems)) > best.shared:
            best = Fit(shared, shared / whole, sum(idf[stem] >= _TELLING for stem in stems), 0, start, end)
    pairs = {pair for passage in passages[best.start : best.end] for pair in query.pairs & passage.pairs}
    return best._replace(phrases=sum((idf[a] + idf[b]) / 2 for a, b in pairs))
