"""What is kept of a conversation. Pure."""

import json
from collections.abc import Sequence
from typing import NamedTuple

from passdown.base.values import encode
from passdown.past.quotation import Speaker


class Turn(NamedTuple):
    """`line` is its place in the transcript. `files` were edited after it, before the next turn."""

    who: Speaker
    line: int
    at: str
    text: str
    files: Sequence[str] = ()


class Solved(NamedTuple):
    """An error's key, and the positions of the turns from its first sighting to the word after its last."""

    key: str
    first: int
    last: int


class Talk(NamedTuple):
    """`checks` says of each test, lint or build command whether its last run passed."""

    harness: str
    branch: str
    turns: Sequence[Turn]
    checks: dict[str, bool]
    solved: Sequence[Solved]


def to_body(talk: Talk) -> str:
    turns, solved = [turn._asdict() for turn in talk.turns], [each._asdict() for each in talk.solved]
    return encode({**talk._asdict(), "turns": turns, "solved": solved})


def from_body(body: str) -> Talk:
    stored = json.loads(body)
    turns, solved = [Turn(**turn) for turn in stored["turns"]], [Solved(**each) for each in stored["solved"]]
    return Talk(**stored | {"turns": turns, "solved": solved})
