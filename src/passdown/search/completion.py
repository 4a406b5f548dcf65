"""The indexed words of which a query's words are a part."""

from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

from passdown.store import index
from passdown.store.sqlite import Database
from passdown.text import words

_WORDS, _SHORTEST, _OVERLAP, _EACH = 4, 3, 4, 16
_ENDINGS = ("", "e", "s", "ing", "al", "er", "ion", "n", "t", "ance")


class Widened(NamedTuple):
    """`first` also has what the query's unknown words may stand for, and `then` is what its known ones are part of."""

    first: str
    then: str


def _spelled(stem: str) -> str:
    """The index stems a query's words, and a stem is not always its own."""
    return next((stem + ending for ending in _ENDINGS if words.stem(stem + ending) == stem), stem)


def _could_hold(stem: str, part: str) -> bool:
    """The part may run on into the ending that stemming took off, as `thenticat` does in `authentication`."""
    wholes = (stem + part[n:] for n in range(_OVERLAP, len(part)) if stem.endswith(part[:n]))
    return part in stem or any(words.stem(whole + ending) == stem for whole in wholes for ending in _ENDINGS)


def widened(
    query: str, indexes: Sequence[tuple[Database, str]], elsewhere: Callable[[str], Iterable[str]] = lambda _: ()
) -> Widened:
    """A long query has whole words enough. `elsewhere` gives the stems of further indexes that hold some letters."""
    first, then, parts = [query], list[str](), words.terms(query[:200])
    for part in (part for part in parts if len(parts) <= _WORDS and len(part) >= _SHORTEST):
        own = words.stem(part)
        near = dict.fromkeys(stem for db, table in indexes for stem in index.terms_holding(db, table, part[:_OVERLAP]))
        near |= dict.fromkeys(elsewhere(part[:_OVERLAP]))
        longer = [_spelled(stem) for stem in near if stem != own and _could_hold(stem, part)]
        (then if own in near else first).extend(longer[:_EACH])
    return Widened(" ".join(first), " ".join(then))
