"""What a model is given to find teachings in: the people's turns, each with the little around it that it needs."""

import json
import re
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

from passdown.base.strings import clip
from passdown.base.values import key_of
from passdown.learn.conduct import Conduct
from passdown.models.answer import inline
from passdown.models.model import Question, filled, prompt
from passdown.past.talk import Solved, Talk, Turn
from passdown.text import errors, teaching, words
from passdown.text.cues import is_correction
from passdown.text.pasted import own_words
from passdown.text.prose import typed_sentences
from passdown.text.tokens import estimate_tokens

_TURN, _BEFORE, _AFTER, _TERSE, _PASTED = 720, 130, 90, 60, 200  # characters
_RECORD = range(1200, 9000)  # characters; it grows with the packet
_ERRORS = 12


class Excerpt(NamedTuple):
    """One turn of a person, as it is shown. `key` is the same in every copy of its conversation.

    One that `answers` an agent may be a correction; one that is `urgent` sounds like one.
    """

    key: str
    conversation: str
    line: int
    at: str
    text: str
    answers: bool = False
    urgent: bool = False


class Packet(NamedTuple):
    """`left` counts the unread turns that did not fit."""

    text: str
    tokens: int
    excerpts: Sequence[Excerpt]
    left: int = 0
    schema: str = "learn.schema.json"

    @property
    def conversations(self) -> int:
        return len({excerpt.conversation for excerpt in self.excerpts})

    @property
    def question(self) -> Question:
        return Question(self.text, json.loads(prompt(self.schema)))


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


def _pasted(turn: Turn, said: str) -> str:
    """Of what they set apart, errors and prose: a reviewer's or CI's words. Code is left out."""
    apart = [line for line in turn.text.splitlines() if line.strip() not in said]
    found = errors.lines_in("\n".join(apart)) or [
        line for line in apart if re.search(r"(?:[^\W\d]+,? ){8}", line[:400])
    ]
    return inline(clip(" ".join(found[:3]), _PASTED))


def excerpts(id: str, talk: Talk, read: Collection[str] = ()) -> Iterator[Excerpt]:
    turns = talk.turns
    for at, turn in enumerate(turns):
        if turn.who != "person" or turn_key(turn) in read or not (said := own_words(turn.text)):
            continue
        before, after = turns[at - 1] if at else None, turns[at + 1] if at + 1 < len(turns) else None
        urgent, pasted = teaching.teaches(said) or (at > 0 and is_correction(said)), _pasted(turn, said)
        if len(words.terms(said[:400])) < 2 and not (pasted or (urgent and len(said) > 8)):  # "yes", "go on"
            continue
        lines = [f"PERSON: {inline(_shortened(said))}", *[f"pasted: {pasted}"] * bool(pasted)]
        if before and before.who == "agent" and len(said) < _TURN // 2:  # a long turn explains itself
            lines.insert(0, f"agent: {'…' * (len(before.text) > _BEFORE)}{inline(before.text[-_BEFORE:])}")
        if after and after.who == "agent" and len(said) < _TERSE:  # it shows what the turn meant
            lines.append(f"agent: {inline(clip(after.text, _AFTER))}")
        yield Excerpt(turn_key(turn), id, turn.line, turn.at, "\n".join(lines), at > 0, urgent)


def recurring_errors(talks: Mapping[str, Talk], read: Collection[str]) -> Iterator[Excerpt]:
    """Those that were met, and solved, in three conversations or more."""
    met: dict[str, dict[str, Solved]] = {}
    for id, talk in talks.items():
        for solved in (each for each in talk.solved if talk.turns[each.first].who == "error"):
            met.setdefault(solved.key, {}).setdefault(id, solved)
    for key, places in sorted(met.items(), key=lambda pair: -len(pair[1]))[:_ERRORS]:
        if len(places) > 2 and key_of("error", key) not in read:
            id, solved = next(iter(places.items()))
            first, *after = talks[id].turns[solved.first : solved.last + 1]
            line = next((line for line in first.text.splitlines() if errors.key_of(line) == key), first.text)
            mending = [f"agent: {inline(clip(turn.text, _BEFORE))}" for turn in after if turn.who == "agent"][:2]
            text = "\n".join([f"error, in {len(places)} conversations: {inline(clip(line, _PASTED))}", *mending])
            yield Excerpt(key_of("error", key), id, first.line, first.at, text)


def with_conduct(excerpt: Excerpt, conduct: Conduct) -> Excerpt:
    said = excerpt.text.partition("PERSON: ")[2].partition("\n")[0]
    did = conduct.before(excerpt.conversation, excerpt.line, said) if excerpt.answers else []
    return excerpt._replace(text="\n".join([*(f"did: {line}" for line in did), excerpt.text]))


def _record(known: Iterable[tuple[str, str]], about: str) -> str:
    """Of these ids and texts, those nearest to the conversations, as far as there is room."""
    spoken, room, lines = set(words.split(about)), min(max(len(about) // 3, _RECORD.start), _RECORD.stop), []

    def nearness(entry: tuple[str, str]) -> float:
        terms = words.terms(entry[1][:400])
        return len(spoken.intersection(terms)) / (len(terms) + 2)

    for id, text in sorted(known, key=nearness, reverse=True):
        if (room := room - len(line := f"- {id[:8]}: {inline(clip(text, 110))}")) < 0:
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
    return filled("learn.md", triggers=prompt("triggers.md"), known=_record(known, body), conversations=body)


def fitted(entries: Iterable[Excerpt], total: int, worded: Callable[[Sequence[Excerpt]], str], tokens: int) -> Packet:
    """As many of the first entries as fit in so many tokens. It has no text if none does."""
    room = tokens - estimate_tokens(worded([]))
    chosen = list[Excerpt]()
    for entry in entries:
        if (room := room - estimate_tokens(entry.text) - 2) < 0:
            break
        chosen.append(entry)
    while chosen and (cost := estimate_tokens(text := worded(chosen))) > tokens:
        del chosen[-max(1, len(chosen) * (cost - tokens) // cost) :]
    return Packet(text, cost, chosen, total - len(chosen)) if chosen else Packet("", 0, (), total)


def pack(
    unread: Sequence[Excerpt], known: Sequence[tuple[str, str]], tokens: int, conduct: Conduct | None = None
) -> Packet:
    shown = (with_conduct(each, conduct) if conduct else each for each in unread)
    return fitted(shown, len(unread), lambda chosen: _text(chosen, known), tokens)
