"""When one note makes another needless. Pure."""

import re
from collections.abc import Iterable

from passdown.base.values import key_of
from passdown.memory.note import Note
from passdown.text.prose import sentences
from passdown.text.words import wording


def covers(kept: Note, other: Note) -> bool:
    """Whether the first surely says all that the second does."""
    reason = not other.why or wording(other.why) == wording(kept.why or "")
    same_place = set(other.files) == set(kept.files) and (other.to, other.command) == (kept.to, kept.command)
    return reason and same_place and wording(kept.text) == wording(other.text)


def echoes(ours: Iterable[Note], theirs: Iterable[Note]) -> dict[str, Note]:
    """For each linked note that is in the words of one of ours or of an earlier one, by its id, that other note.

    Two projects may file one rule under different kinds, and give reasons of their own.
    """

    def gist(note: Note) -> tuple[bool, tuple[str, ...]]:
        return note.kind in ("failure", "exclusion"), wording(note.text)  # these kinds turn the words around

    said = {gist(note): note for note in ours if not note.files}
    return {note.id: first for note in theirs if (first := said.setdefault(gist(note), note)) is not note}


def rule_key(text: str) -> str:
    """Equal for one rule, however each instruction file spells it."""
    return key_of("rule", *wording(text))


def statements(document: str) -> frozenset[tuple[str, ...]]:
    """The whole lines and whole sentences of an instruction file. Part of a sentence may be its opposite."""
    lines = (re.sub(r"^\s*(?:[-*+>]|\d+[.)])\s+", "", line) for line in document.splitlines())
    return frozenset(wording(said) for line in lines for said in (line, *sentences(line)))
