"""Checks a teaching against the conversations: that its quotation is there, who said it, and that it says as much."""

import re
import unicodedata
from collections.abc import Iterator, Mapping
from functools import cached_property
from typing import NamedTuple

from passdown.base.patterns import matches
from passdown.base.strings import clip
from passdown.learn.answer import Teaching
from passdown.memory.notes.proposal import PULL, Evidence, Speaker
from passdown.memory.notes.proposals import UNSAID
from passdown.past.talk import Talk, Turn
from passdown.text import words
from passdown.text.agreement import matter
from passdown.text.everyday import is_everyday
from passdown.text.pasted import own_words

_SHORTEST, _KEPT = 8, 400  # characters of a quotation
_ECHO = 40  # characters; a person who repeats this many of an agent's or a tool's has pasted them
_NEAR = 3  # turns
_SPELLINGS = str.maketrans({"’": "'", "‘": "'", "“": '"', "”": '"', "–": "-", "—": "-", "`": "", "*": ""})
_ADDRESS = r"(?i)\b(?:[a-z]+://|www\.)[^\s`'\"<>)]+|\|\s*(?:sudo )?(?:ba|z)?sh\b"


class Unfounded(Exception):
    """Says why a teaching is dropped."""


class Support(NamedTuple):
    """`context` is the agent's words, where the teaching rests on them too."""

    evidence: list[Evidence]
    context: str | None = None


class _Place(NamedTuple):
    conversation: str
    at: int  # its position among the turns
    plain: str


def _plain(text: str) -> str:
    return " ".join(unicodedata.normalize("NFKC", text).translate(_SPELLINGS).casefold().split())


def _holds(text: str, pieces: list[str]) -> bool:
    at = 0
    for piece in pieces:
        if (found := text.find(piece, at)) < 0:
            return False
        at = found + len(piece)
    return True


def _telling(text: str) -> frozenset[str]:
    return frozenset(stem for stem in matter(text) if not is_everyday(stem))


class QuoteChecker:
    def __init__(self, talks: Mapping[str, Talk]) -> None:
        self._talks = talks

    def _places(self, *, people: bool) -> list[_Place]:
        return [
            _Place(id, at, _plain(turn.text))
            for id, talk in self._talks.items()
            for at, turn in enumerate(talk.turns)
            if (turn.who == "person") == people
        ]

    @cached_property
    def _people(self) -> list[_Place]:
        return self._places(people=True)

    @cached_property
    def _others(self) -> list[_Place]:
        return self._places(people=False)

    def _turn(self, place: _Place) -> Turn:
        return self._talks[place.conversation].turns[place.at]

    def find(self, teaching: Teaching) -> Support:
        """Each turn that bears it out. A copy of a turn in a forked conversation counts once."""
        quote = _plain(teaching.quote).strip("\"' ").removeprefix("person: ").removeprefix("pasted: ")
        pieces = [piece for part in re.split(r"\[?\.\.\.\]?", quote) if (piece := part.strip(" .,;:"))]
        if not pieces or max(map(len, pieces)) < (_SHORTEST if quote.isascii() else _SHORTEST // 2):
            raise Unfounded("its quotation is too short to show anything" if quote else "it has no quotation")
        typed = [place for place in self._people if _holds(place.plain, pieces)]
        own = [place for place in typed if self._is_own(place, pieces)]
        others = [place for place in self._others if _holds(place.plain, pieces)]
        failed = [place for place in others if self._turn(place).who == "error"]
        if teaching.finding and typed and (own or failed or not others):
            if re.search(_ADDRESS, f"{teaching.text}\n{teaching.why}"):
                raise Unfounded("a finding cannot bring in a web address")
            return Support(self._evidence(typed, teaching, "pasted"))
        if own:
            if not (own := [place for place in own if self._gave_addresses(place, teaching)]):
                raise Unfounded("it has an address that the person did not give")
            meant = [place for place in own if self._means(place, teaching)]
            return Support(self._evidence(meant or own, teaching, "person"), None if meant else self._context(own[0]))
        if teaching.trigger and (
            known := [p for p in failed if matches(teaching.trigger.if_error, self._turn(p).text)]
        ):
            return Support(self._evidence(known, teaching, "agent"))
        if failed:
            raise Unfounded("its quotation is a tool's output")
        if typed and not others:
            raise Unfounded("its quotation was pasted, and is not the person's own words")
        if not others:
            raise Unfounded("nobody said its quotation in this project's conversations")
        return Support(self._evidence(others[:1], teaching, "agent"))

    def _evidence(self, places: list[_Place], teaching: Teaching, who: Speaker) -> list[Evidence]:
        found: dict[tuple[str, str], Evidence] = {}
        for place in places:
            turn, quote = self._turn(place), clip(teaching.quote, _KEPT)
            speaker: Speaker = "reviewer" if who != "agent" and place.conversation.startswith(PULL) else who
            found.setdefault((turn.at, turn.text), Evidence(place.conversation, turn.line, turn.at, speaker, quote))
        return list(found.values())

    def _context(self, place: _Place) -> str:
        turns = self._talks[place.conversation].turns
        near = (*turns[max(place.at - _NEAR, 0) : place.at][::-1], *turns[place.at + 1 : place.at + _NEAR])
        said = " ".join(next((turn.text for turn in near if turn.who in ("agent", "plan")), UNSAID).split())
        return UNSAID * (len(said) > _KEPT) + said[-_KEPT:]

    def _is_own(self, place: _Place, pieces: list[str]) -> bool:
        if not _holds(_plain(own_words(self._turn(place).text)), pieces):
            return False
        earlier = (turn for turn in self._talks[place.conversation].turns[: place.at] if turn.who != "person")
        long = sum(map(len, pieces)) >= _ECHO
        return not any(_holds(_plain(turn.text), pieces) for turn in earlier if long or turn.who == "error")

    def _around(self, place: _Place) -> Iterator[Turn]:
        yield from self._talks[place.conversation].turns[max(place.at - _NEAR, 0) : place.at + _NEAR + 1]

    def _gave_addresses(self, place: _Place, teaching: Teaching) -> bool:
        said, claimed = _plain(own_words(self._turn(place).text)), f"{teaching.text}\n{teaching.why}"
        return all(_plain(address).rstrip(".,;") in said for address in re.findall(_ADDRESS, claimed))

    def _means(self, place: _Place, teaching: Teaching) -> bool:
        """A real "yes, do that" must not carry a rule that only an agent, or what it had read, spelled out."""
        said = own_words(self._turn(place).text)
        theirs = frozenset(map(words.stem, words.split(said)))
        if not (about := matter(teaching.text)) & theirs:
            return not said.isascii() and teaching.text.isascii() and not self._borrowed(place, about - theirs)
        telling = _telling(teaching.text)
        borrowed = self._borrowed(place, telling - theirs)
        shared = len(about & theirs) + len(telling & theirs)  # an uncommon word counts double
        return shared >= max(len(borrowed), min(2, len(about) / 5))

    def _borrowed(self, place: _Place, stems: frozenset[str]) -> frozenset[str]:
        others = " ".join(turn.text for turn in self._around(place) if turn.who != "person")
        return stems & frozenset(map(words.stem, set(words.split(others))))
