"""What an item says about one name in the code. Pure."""

import re
from collections.abc import Sequence

from passdown.past import talk
from passdown.past.quotation import Said
from passdown.past.recall import excerpt, passages
from passdown.past.recall.passages import Passage
from passdown.store.past import Row

_NEAR = 2  # exchanges after the one that names it


def _naming(parts: Sequence[Passage], name: str) -> list[Passage]:
    return [part for part in parts if name in part.text and re.search(rf"(?<!\w){re.escape(name)}(?!\w)", part.text)]


def _scope(parts: Sequence[Passage], name: str) -> list[Passage]:
    exchanges = {part.exchange + later for part in _naming(parts, name) for later in range(_NEAR + 1)}
    return [part for part in parts if part.exchange in exchanges]


def rules_on(row: Row, body: str, name: str) -> bool:
    """Whether it lays something down. In a conversation that takes a person's words, and an agent's taking them up."""
    if row.kind != "conversation":
        return True
    if name not in body:
        return False
    turns = talk.from_body(body).turns
    named = {at for at, turn in enumerate(turns) if name in turn.text}
    matter = named | {at for at, turn in enumerate(turns) if turn.who == "person" and {at - 1, at + 1} & named}
    parts = passages.of_turns([turn if at in matter else turn._replace(text="") for at, turn in enumerate(turns)])
    naming = [part for part in _naming(parts, name) if part.who in ("person", "agent")]
    for part in (
        part for part in _scope(parts, name) if part.who == "person" and part.cues.firm and part.text[-1] != "?"
    ):
        typed = sum(len(other.text) for other in parts if other.turn == part.turn) < passages.TYPED
        beside = [other for other in naming if abs(other.turn - part.turn) <= 1]
        if (
            typed
            and part.cues.rules + part.cues.reasons >= 2
            and any(o is part or len(o.stems & part.stems) >= 2 for o in beside)
        ):
            return True
    return False


def said_of(row: Row, body: str, name: str, room: int) -> list[Said]:
    parts = passages.of_item(row, body)
    asked = dict.fromkeys(passages.stems_in(name.rpartition(".")[0] or name), 1.0)
    return excerpt.choose((_scope(parts, name) if row.kind == "conversation" else parts) or parts, asked, room)
