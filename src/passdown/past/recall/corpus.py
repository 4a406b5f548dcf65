"""The past as a corpus for search by meaning. A long item has a vector for each of several stretches."""

from collections.abc import Sequence
from functools import cache

from passdown.past.recall import passages
from passdown.search.ranking import Ranking
from passdown.store.past import PastFile, Row

_STRETCH, _MOST = 700, 12


class PastCorpus:
    """An item that changes gets a new position, so positions name the texts."""

    def __init__(self, past: PastFile) -> None:
        self._past = past

    def version(self) -> object:
        return self._past.version()

    def positions(self) -> dict[str, int]:
        return {
            f"{n}:{part}": n
            for n, kind, size in self._past.sizes()
            for part in range(1 if kind == "commit" else min(size // _STRETCH + 1, _MOST))
        }

    def texts(self, ids: Sequence[str]) -> dict[str, str]:
        rows = {row.n: row for row in self._past.at_positions({int(id.partition(":")[0]) for id in ids})}
        stretches = cache(self._stretches)
        found = {}
        for id in ids:
            n, part = map(int, id.split(":"))
            found[id] = (own := stretches(rows[n]))[min(part, len(own) - 1)]
        return found

    def _stretches(self, row: Row) -> list[str]:
        """They start where a turn does."""
        if row.kind == "commit":
            return [self._past.body(row.n)]
        found, parts = [row.title], passages.of_item(row, self._past.body(row.n))
        for at, part in enumerate(parts):
            if len(found[-1]) >= _STRETCH and (part.who in ("person", "") or part.turn != parts[at - 1].turn):
                found.append("")
            found[-1] += f" {part.text}"
        return found if len(found) <= _MOST else [found[n * len(found) // _MOST] for n in range(_MOST)]

    def ranked(self, scores: dict[int, float], query: str) -> Ranking:
        return sorted(scores.items(), key=lambda pair: -pair[1])
