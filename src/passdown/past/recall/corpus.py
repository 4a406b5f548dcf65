"""The past as a corpus for search by meaning: a vector for each commit, and for each section of a longer item."""

from collections.abc import Sequence
from functools import lru_cache

from passdown.past import sections
from passdown.past.quotation import Said
from passdown.search.ranking import Ranking
from passdown.store.past import PER_ITEM, PastFile


class PastCorpus:
    """An item that changes gets a new position, so positions name the texts."""

    def __init__(self, past: PastFile) -> None:
        self._past = past

    def version(self) -> object:
        return self._past.version()

    def positions(self) -> dict[str, int]:
        commits = (row.n * PER_ITEM for row in reversed(self._past.newest("commit")))
        return {str(key): key for key in (*commits, *self._past.passages())}

    def texts(self, ids: Sequence[str]) -> dict[str, str]:
        @lru_cache(1)
        def of_item(n: int) -> list[Said]:
            return sections.of_item(self._past.at_positions([n])[0], self._past.body(n))

        return {str(key): of_item(key // PER_ITEM)[key % PER_ITEM].text for key in sorted(map(int, ids))}

    def ranked(self, scores: dict[int, float], query: str) -> Ranking:
        return sorted(scores.items(), key=lambda pair: -pair[1])
