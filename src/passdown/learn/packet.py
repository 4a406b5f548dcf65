"""What a model is given to find teachings in: the people's turns, each with the little around it that it needs."""

import json
from collections.abc import Collection, Iterable, Iterator, Sequence
from typing import NamedTuple

from passdown.base.strings import clip
from passdown.base.values import key_of
from passdown.models.answer import inline
from passdown.models.model import Question, filled, prompt
from passdown.past.talk import Talk, Turn
from passdown.text import teaching, words
from passdown.text.pasted import own_words
from passdown.text.prose import typed_sentences
from passdown.text.tokens import estimate_tokens

_TURN, _BEFORE, _AFTER, _RECORD = 1200, 280, 140, 6000  # characters


class Excerpt(NamedTuple):
    """One turn of a person, as it is shown. `key` is the same in every copy of its conversation."""

    key: str
    conversation: str
    line: int
    at: str
    text: str


class Packet(NamedTuple):
    """`left` counts the unread turns that did not fit."""

    text: str
    tokens: int
    excerpts: Sequence[Excerpt]
    left: int = 0

    @property
    def conversations(self) -> int:
        return len({excerpt.conversation for excerpt in self.excerpts})

    @property
    def question(self) -> Question:
        return Question(self.text, json.loads(prompt("learn.schema.json")))


def turn_key(turn: Turn) -> str:
    return key_of(turn.at, turn.text)


def _shortened(text: str) -> str:
    """A long turn keeps its ends, and the sentences between them that sound like teaching."""
    if len(text) <= _TURN:
        return text
    head, tail = _TURN * 2 // 3, _TURN // 3
    middle = [said for said in typed_sentences(text)[1:-1] if teaching.teaches(said)]
    between = [said[:400] for said in middle if said not in text[:head] and said not in text[-tail:]][:6]
    return " […] ".join([text[:head], *between, text[-tail:]])


def excerpts(id: str, talk: Talk, read: Collection[str] = ()) -> Iterator[Excerpt]:
    turns = talk.turns
    for at, turn in enumerate(turns):
        said = own_words(turn.text) if turn.who == "person" and turn_key(turn) not in read else ""
        if not said or (len(words.terms(said[:400])) < 2 and not teaching.teaches(said)):  # "yes", "go on"
            continue
        before = turns[at - 1] if at else None
        after = turns[at + 1] if at + 1 < len(turns) else None
        lines = [f"PERSON: {inline(_shortened(said))}"]
        if before and before.who == "agent":
            lines.insert(0, f"agent: {'…' * (len(before.text) > _BEFORE)}{inline(before.text[-_BEFORE:])}")
        if after and after.who == "agent" and len(said) < _BEFORE:  # it shows what a terse turn meant
            lines.append(f"agent: {inline(clip(after.text, _AFTER))}")
        yield Excerpt(turn_key(turn), id, turn.line, turn.at, "\n".join(lines))


def _record(known: Iterable[tuple[str, str]], about: str) -> str:
    """Of these ids and texts, those nearest to the conversations, as far as there is room."""
    spoken, room, lines = set(words.split(about)), _RECORD, []

    def nearness(entry: tuple[str, str]) -> float:
        terms = words.terms(entry[1][:400])
        return len(spoken.intersection(terms)) / (len(terms) + 2)

    for id, text in sorted(known, key=nearness, reverse=True):
        if (room := room - len(line := f"- {id[:8]}: {inline(clip(text, 200))}")) < 0:
            break
        lines.append(line)
    return "\n".join([prompt("learn-known.md"), *lines]) if lines else ""


def _text(chosen: Sequence[Excerpt], known: Iterable[tuple[str, str]]) -> str:
    parts, last = [], None
    for excerpt in chosen:
        if excerpt.conversation != last:
            parts.append(f"## Conversation {inline(excerpt.conversation[:8])} {inline(excerpt.at[:10])}")
        parts.append(excerpt.text)
        last = excerpt.conversation
    body = "\n\n".join(parts)
    return filled("learn.md", known=_record(known, body), conversations=body)


def pack(unread: Sequence[Excerpt], known: Sequence[tuple[str, str]], tokens: int) -> Packet:
    """As many of the first excerpts as fit in so many tokens. It has no text if none does."""
    room, taken = tokens - estimate_tokens(_text([], known)), 0
    while taken < len(unread) and (room := room - estimate_tokens(unread[taken].text) - 2) >= 0:
        taken += 1
    while taken and (cost := estimate_tokens(text := _text(unread[:taken], known))) > tokens:
        taken -= max(1, taken * (cost - tokens) // cost)
    return Packet(text, cost, unread[:taken], len(unread) - taken) if taken else Packet("", 0, (), len(unread))
