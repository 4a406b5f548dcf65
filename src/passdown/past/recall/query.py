"""A text as a question to one of the two indexes: its words, and how much each would say if an item held it."""

import math
import re
from collections.abc import Set
from functools import cached_property
from itertools import pairwise

from passdown.base.values import whole
from passdown.past.recall.passages import stems_in
from passdown.search import ranking
from passdown.store.index import phrase
from passdown.store.past import PastFile
from passdown.text import words
from passdown.text.everyday import is_everyday
from passdown.text.prose import without_fences

_FEWEST = 15  # an index with fewer items is taken to have this many, since its counts show little
_FOLDERS = (
    r"(?<![\w.~@:/-])[\w.~@:-]*(?:/[\w.~@-]*)+/"  # of a long path or an address, only the last part says anything
)
_SLUG = r"(?<=\w/)\w+(?:-\w+){3,}(?![\w.-])"  # a branch's name, which would count as a whole sentence
_COUNTED = 3000
_EVERYDAY = 0.15


def _telling_part(text: str) -> str:
    """A long text is about what its prose says; its code shares its idioms with all other code."""
    text = whole(text[: ranking.MAX_QUERY])
    if len(prose := without_fences(text)) > 600:
        text = prose
    return re.sub(_FOLDERS, " ", re.sub(_SLUG, " ", text))


class Query:
    """`idf` runs from 0 for a stem that every item has to 1 for one that none has."""

    def __init__(self, past: PastFile, table: str, size: int, text: str, most: int) -> None:
        self.table, self.text = (
            table,
            _telling_part(text),
        )
        self._past, self._size = past, max(size, _FEWEST)
        stress = ranking.weigh(self.text)
        chosen = sorted(stress, key=lambda word: (is_everyday(words.stem(word)), -stress[word]))[:most]
        self.spelled = {words.stem(word): word for word in reversed(chosen)}
        self.stress = {stem: stress[word] for stem, word in self.spelled.items()}
        self.holders = {stem: past.holders(table, phrase(word), _COUNTED) for stem, word in self.spelled.items()}
        self.idf = {stem: self._idf(stem, held) for stem, held in self.holders.items()}

    def _idf(self, stem: str, holders: int) -> float:
        rarity = max(math.log((self._size + 1) / max(holders, 1)), 0) / math.log(self._size + 1)
        return rarity * (_EVERYDAY if is_everyday(stem) else 1) * (0.3 if holders >= _COUNTED else 1)

    def idf_of(self, stems: Set[str]) -> float:
        return sum(self.idf[stem] for stem in self.idf.keys() & stems)

    @cached_property
    def pairs(self) -> set[tuple[str, str]]:
        return {(a, b) for a, b in pairwise(stems_in(self.text)) if a != b and a in self.idf and b in self.idf}

    def match(
        self, limit: int, effort: int, among: list[int] | None = None, *, everyday: bool = True
    ) -> dict[int, float]:
        """Positions and scores, best first. The rarest words are taken until `effort` index entries are spent."""
        chosen, spent = list[str](), 0
        for stem in sorted(self.holders, key=lambda stem: self.holders[stem]):
            if self.holders[stem] and (everyday or not is_everyday(stem)):
                if chosen and (spent := spent + self.holders[stem]) > effort:
                    break
                chosen += [phrase(self.spelled[stem])] * self.stress[stem]
        return self._past.match(self.table, " OR ".join(chosen), limit, among) if chosen else {}
