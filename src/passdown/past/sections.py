"""A conversation or a document in the stretches by which `search` ranks it and shows it. Pure.

The index knows one only by its place, so a change here needs `erasing.RULES` raised.
"""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from passdown.past.quotation import Said
from passdown.past.talk import Turn, from_body
from passdown.store.past import Row
from passdown.text import words

_FULL, _LEAST = 600, 200  # characters
_PIECE = r"(?s).{1,400}?(?:[.!?:] |。|\n|\Z)|.{1,400}(?: |\Z)|.{1,400}"


class Stretch(NamedTuple):
    line: int  # counted from 0 in its text
    text: str


def _stretches(text: str) -> Iterator[Stretch]:
    held, first, line = "", 0, 0
    for piece in re.findall(_PIECE, text) if len(text) > _FULL else [text]:
        if len(held) + len(piece) > _FULL and len(held) > _LEAST:
            yield Stretch(first, held)
            held, first = "", line
        held, line = held + piece, line + piece.count("\n")
    yield from [Stretch(first, held)] * bool(held.strip())


def of_turns(turns: Sequence[Turn]) -> list[Said]:
    return [Said(turn.who, turn.line, each.text) for turn in turns for each in _stretches(turn.text)]


def of_text(text: str) -> list[Said]:
    return [Said("", each.line + 1, each.text) for each in _stretches(text)]


def of_item(row: Row, body: str) -> list[Said]:
    """A commit is one."""
    if row.kind == "commit":
        return [Said("", 0, body)]
    return of_turns(from_body(body).turns) if row.kind == "conversation" else of_text(body)


def for_index(sections: Sequence[Said]) -> list[str]:
    return [words.for_index(each.text) for each in sections]
