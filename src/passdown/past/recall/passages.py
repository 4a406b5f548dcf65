"""An item's text as passages of a few sentences, the units in which it is matched and quoted. Pure."""

import re
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from itertools import pairwise
from typing import Literal

from passdown.past import talk
from passdown.past.quotation import Speaker
from passdown.past.talk import Turn
from passdown.store.past import Row
from passdown.text import words
from passdown.text.cues import ASIDE
from passdown.text.prose import sentences, without_bold
from passdown.text.reasons import Cues
from passdown.text.teaching import teaches

TYPED = 800  # characters; a person's longer turn is usually a plan, a review or a log that they pasted
_SHORT, _LENGTH, _LONGEST = 50, 260, 600


class Passage:
    """`turn` is its turn's position, and `exchange` counts the person's turns up to it."""

    def __init__(self, text: str, who: Speaker | Literal[""], turn: int, exchange: int, line: int) -> None:
        self.text, self.who, self.turn, self.exchange, self.line = text, who, turn, exchange, line

    @cached_property
    def sequence(self) -> list[str]:
        return stems_in(self.text)

    @cached_property
    def stems(self) -> frozenset[str]:
        return frozenset(self.sequence)

    @cached_property
    def cues(self) -> Cues:
        return Cues(self.text)

    @property
    def lays_down(self) -> bool:
        return teaches(self.text)

    @cached_property
    def pairs(self) -> frozenset[tuple[str, str]]:
        return frozenset(pairwise(self.sequence))


def stems_in(text: str) -> list[str]:
    return [words.stem(word) for word in words.split(text, query=True) if word not in words.STOP]


def stems_of(parts: Iterable[Passage]) -> frozenset[str]:
    return frozenset().union(*(part.stems for part in parts))


def pieces(text: str, *, agent: bool = False) -> Iterator[str]:
    """A heading, a lead-in or a line of code is never left on its own."""
    piece = ""
    for paragraph in re.split(r"\n\s*\n", without_bold(text)):
        for position, raw in enumerate(sentences(paragraph)):
            if not (sentence := re.sub(r"^#+ ", "", " ".join(raw.split()))).strip("-|: =`"):
                continue
            if agent and len(sentence) < 200 and re.match(ASIDE, sentence):
                continue
            full = len(piece) + len(sentence) > _LENGTH or (position == 0 and len(sentence) > _SHORT)
            if full and len(piece) > _SHORT and not piece.endswith(":"):
                yield piece
                piece = ""
            piece = f"{piece} {sentence}".lstrip()
            while len(piece) > _LONGEST:
                end = piece.rfind(" ", _LENGTH, _LONGEST) + 1 or _LONGEST
                yield piece[:end].rstrip()
                piece = piece[end:]
    if piece:
        yield piece


def of_turns(turns: Sequence[Turn]) -> list[Passage]:
    found: list[Passage] = []
    exchange = 0
    for position, turn in enumerate(turns):
        exchange += turn.who == "person"
        found += (
            Passage(piece, turn.who, position, exchange, turn.line)
            for piece in pieces(turn.text, agent=turn.who == "agent")
        )
    return found


def of_item(row: Row, body: str) -> list[Passage]:
    if row.kind == "conversation":
        return of_turns(talk.from_body(body).turns)
    # A heading or a subject stays with what follows it.
    text = (
        re.sub(r"(?m)^#+ *(.+?):? *\n\s*\n(?!#)", r"\1: ", body[:60_000]) if row.kind == "document" else body[:20_000]
    )
    return [Passage(piece, "", 0, 0, 0) for piece in pieces(text)]
