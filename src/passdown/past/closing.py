"""How a conversation ended, as it is kept. It is worked out while indexing, so that a hook only reads it."""

import json
from collections.abc import Sequence
from typing import NamedTuple

from passdown.base.values import Json


class Ending(NamedTuple):
    """Its fields are a `Conversation`'s.

    `heard` marks the agent's latest closing messages, and `work` is a `Progress`.
    """

    goal: str
    request: str
    offer: str
    plan: str
    ruled_out: Sequence[str]
    message: str
    afterwards: str
    cut_short: bool
    heard: Sequence[str]
    failure: Sequence[str]
    work: Json


def mark_of(message: str) -> str:
    """By which one that a hook heard is known in the transcript."""
    return "".join(filter(str.isalnum, message[:200]))[:24]


def from_body(body: str) -> Ending:
    return Ending(**json.loads(body))
