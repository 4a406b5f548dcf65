"""The indexed words of which a query's words are a part."""

from collections.abc import Sequence
from typing import NamedTuple

from passdown.search import words
from passdown.store import index
from passdown.store.sqlite import Database

_WORDS, _SHORTEST, _EACH = 4, 3, 12
_ENDINGS = ("", "e", "s", "ing", "al", "er", "ance")


class Widened(NamedTuple):
    """`first` also has what the query's unknown words may stand for, and `then` is what its known ones are part of."""

    first: str
    then: str


def _spelled(stem: str) -> str:
    """The index stems a query's words, and a stem is not always its own."""
    return next((stem + ending for ending in _ENDINGS if words.stem(stem + ending) == stem), stem)


def widened(query: str, indexes: Sequence[tuple[Database, str]]) -> Widened:
    """A long query has whole words enough."""
    first, then, parts = [query], list[str](), words.terms(query[:200])
    for part in (part for part in parts if len(parts) <= _WORDS and len(part) >= _SHORTEST):
        stem = words.stem(part)
        sought = stem if len(stem) > _SHORTEST and part.startswith(stem) else part
        like = dict.fromkeys(term for db, table in indexes for term in index.terms_like(db, table, sought, _EACH))
        (then if stem in like else first).extend(_spelled(term) for term in like if term != stem)
    return Widened(" ".join(first), " ".join(then))
