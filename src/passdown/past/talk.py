"""What is kept of a conversation. Pure."""

import json
from collections.abc import Callable, Sequence
from typing import NamedTuple

from passdown.base.values import Json, encode, with_texts
from passdown.past.quotation import Speaker


class Turn(NamedTuple):
    """`line` is its place in the transcript.

    `files` were edited, and `calls` made, after it and before the next turn.
    """

    who: Speaker
    line: int
    at: str
    text: str
    files: Sequence[str] = ()
    calls: int = 0


class Solved(NamedTuple):
    """An error's key, and the positions of the turns from its first sighting to the word after its last."""

    key: str
    first: int
    last: int


class Talk(NamedTuple):
    """`checks` says of each test, lint or build command whether its last run passed.

    `work` is its progress, as the trail would keep it, and `failure` what the last check printed of its failing.
    """

    harness: str
    branch: str
    turns: Sequence[Turn]
    checks: dict[str, bool]
    solved: Sequence[Solved]
    work: Json = {}
    failure: Sequence[str] = ()
    commits: Sequence[str] = ()  # the titles of those that it made, which outlive a rebase

    def with_work(self, change: Callable[[str], str]) -> "Talk":
        """With each text beside its turns changed."""
        failure, commits = ([*filter(None, map(change, texts))] for texts in (self.failure, self.commits))
        return self._replace(work=with_texts(self.work, change), failure=failure, commits=commits)


def to_body(talk: Talk) -> str:
    turns, solved = [turn._asdict() for turn in talk.turns], [each._asdict() for each in talk.solved]
    return encode({**talk._asdict(), "turns": turns, "solved": solved})


def from_body(body: str) -> Talk:
    stored = json.loads(body)
    turns, solved = [Turn(**turn) for turn in stored["turns"]], [Solved(**each) for each in stored["solved"]]
    return Talk(**stored | {"turns": turns, "solved": solved})
