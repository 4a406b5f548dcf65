"""What a conversation was for, and how far it got. Pure.

Its last words are often an answer to a side question, so it is read as pieces of work, one for each prompt.
"""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from passdown.activity.progress import head_and_tail, prose
from passdown.base.strings import clip
from passdown.past.closing import Ending, mark_of
from passdown.past.talk import Talk, Turn
from passdown.text.cues import GOING_ON, HANDED_PLAN, NEW_WORK, QUESTION, RULING_OUT
from passdown.text.everyday import states_work
from passdown.text.prose import typed_sentences

_WORK = 5  # calls; a piece with fewer and no edit changed nothing of note
_TERSE, _SUBSTANTIAL = 60, 160  # characters
_SPELLED_OUT = 7  # words


class _Piece(NamedTuple):
    prompt: Turn
    turns: Sequence[Turn]  # the prompt's too

    @property
    def is_work(self) -> bool:
        calls = sum(turn.calls for turn in self.turns)
        return any(turn.files for turn in self.turns) or calls >= _WORK

    @property
    def said(self) -> list[str]:
        return [prose(turn.text) for turn in self.turns if turn.who == "agent"]

    @property
    def is_finished(self) -> bool:
        last = self.turns[-1]
        return last.who == "agent" and not last.calls and not re.search(GOING_ON, last.text[-300:])

    @property
    def is_aside(self) -> bool:
        """A question that was answered with little more than words."""
        return not self.is_work and re.match(QUESTION, self.prompt.text) is not None


def _pieces(turns: Sequence[Turn]) -> list[_Piece]:
    starts = [at for at, turn in enumerate(turns) if turn.who == "person" and not turn.text.startswith("<")]
    pieces: list[_Piece] = []
    for at, end in zip(starts, [*starts[1:], len(turns)], strict=False):
        prompt = turns[at]
        steers = pieces and not pieces[-1].is_finished and len(prompt.text) < _SUBSTANTIAL
        if steers and not re.match(NEW_WORK, prompt.text):
            pieces[-1] = pieces[-1]._replace(turns=[*pieces[-1].turns, *turns[at:end]])
        else:
            pieces.append(_Piece(prompt, turns[at:end]))
    return pieces


def _asked(turn: Turn, length: int) -> str:
    """A long prompt often ends with its point, after what was pasted."""
    text = prose(re.sub(f"^{HANDED_PLAN[4:]}", "Implement the plan: ", turn.text, flags=re.IGNORECASE)) or turn.text
    if len(text) <= length or re.match(HANDED_PLAN, turn.text):
        return clip(text, length)
    return f"{clip(text, length * 2 // 3)} {text[-length // 3 :].partition(' ')[2]}"


def _outline(plan: str) -> str:
    """Its steps, if it has any."""
    steps = re.findall(r"(?m)^#+ +((?:Step |Phase |Task )?\d+[.:)].*)", plan) or re.findall(
        r"(?m)^(?:\d+[.)]|-) +(.+)", plan
    )
    return clip("; ".join(clip(prose(step), 70) for step in steps[:12]) or prose(plan), 360)


def _in_reply(said: str, turns: Sequence[Turn], at: int) -> str:
    """Words such as "not that" come with what the agent had just said."""
    vague = len(said.split()) < 4 or re.search(r"(?i)\b(?:it|that|this|them)\b", said[:40])
    before = turns[at - 1] if vague and at and turns[at - 1].who == "agent" else None
    return clip(said, 160) + (f" (to: {_tail(prose(before.text), 110)})" if before else "")


def _ruled_out(pieces: Sequence[_Piece]) -> Iterator[str]:
    turns = [turn for piece in pieces for turn in piece.turns]
    for at, turn in enumerate(turns):
        typed = turn.who == "person" and len(turn.text) < 1000
        for sentence in typed_sentences(turn.text) if typed else ():
            if re.match(RULING_OUT, sentence) and not sentence.rstrip().endswith("?"):
                yield _in_reply(sentence, turns, at)


def _tail(text: str, length: int) -> str:
    return text if len(text) <= length else "…" + text[-length:].partition(" ")[2]


def _goal(pieces: Sequence[_Piece]) -> tuple[_Piece, str]:
    """A prompt such as "do both" or a ticket's number means little without what the agent made of it."""
    first = next(
        (each for each in pieces if not each.is_aside and (each.is_work or states_work(each.prompt.text))), pieces[0]
    )
    asked = _asked(first.prompt, 300)
    if len(re.sub(r"\S+://\S+", "", asked).split()) >= _SPELLED_OUT or not first.said:
        return first, asked
    understood = next((said for said in first.said if len(said) > _SUBSTANTIAL), first.said[0])
    return first, f"{asked} (the agent: {clip(understood, 220)})"


def _request(piece: _Piece, *, is_goal: bool) -> str:
    put_in = [
        at for at, turn in enumerate(piece.turns) if at and turn.who == "person" and not re.match(RULING_OUT, turn.text)
    ]
    steered = [_in_reply(piece.turns[at].text, piece.turns, at) for at in put_in[-1:]]
    return "; then: ".join([*([] if is_goal else [_asked(piece.prompt, 300)]), *steered])


def _context(piece: _Piece, before: Sequence[_Piece]) -> str:
    """What a terse request answers, or what an unfinished piece had to go on."""
    found = max(piece.said[:-2], key=len, default="")
    if not piece.is_finished and len(found) > 2 * _SUBSTANTIAL:
        return head_and_tail(found, 300)
    if not before or not before[-1].said:
        return ""
    if len(piece.prompt.text) < _TERSE and not piece.is_finished:
        return head_and_tail(before[-1].said[-1], 420)
    if not piece.is_finished:
        return head_and_tail(before[-1].said[-1], 300)
    return _tail(before[-1].said[-1], 220) if len(piece.prompt.text.split()) < _SPELLED_OUT else ""


def _account(piece: _Piece) -> str:
    if piece.is_finished:
        return head_and_tail(piece.said[-1])
    return _tail(" … ".join(head_and_tail(said, 380) for said in piece.said[-2:]), 400)


def ending(talk: Talk) -> Ending | None:
    if not (pieces := _pieces(talk.turns)):
        return None
    heard = [mark_of(prose(turn.text)) for turn in talk.turns[-400:] if turn.who == "agent" and not turn.calls][-12:]
    turning = [at for at, piece in enumerate(pieces) if re.match(NEW_WORK, piece.prompt.text)]
    pieces = pieces[turning[-1] if turning else 0 :]
    (first, goal), cut = _goal(pieces), not pieces[-1].is_finished
    worked = [at for at, each in enumerate(pieces) if each.is_work or (cut and each is pieces[-1])]
    at = worked[-1] if worked else len(pieces) - 1
    latest, later = pieces[at], [each for each in pieces[at + 1 :] if not each.is_aside and each.said]
    plans = [
        turn.text for each in pieces for turn in each.turns if turn.who == "plan" or re.match(HANDED_PLAN, turn.text)
    ]
    planning = not talk.work.get("todos") and (cut or any(turn.who == "plan" for turn in latest.turns[-2:]))
    is_current = any(turn.text == plans[-1] for turn in (*first.turns, *latest.turns)) if plans else False
    return Ending(
        goal=goal,
        request=_request(latest, is_goal=latest is first),
        offer=_context(latest, pieces[:at]),
        plan=_outline(plans[-1]) if planning and is_current else "",
        ruled_out=list(dict.fromkeys(_ruled_out(pieces)))[-3:],
        message=_account(latest),
        afterwards=f"{clip(later[-1].prompt.text, 100)} (the agent: {head_and_tail(later[-1].said[-1], 260)})"
        if later
        else "",
        cut_short=cut,
        heard=heard,
        failure=talk.failure,
        work=talk.work,
    )
