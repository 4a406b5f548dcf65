"""What is quoted of an item, and which items may be quoted to whom."""

from collections.abc import Collection, Sequence
from typing import Literal, NamedTuple

from passdown.store.past import PastFile, Row

Speaker = Literal["person", "agent", "plan", "error"]
Relation = Literal["", "reverts", "follows", "replaces"]
OVERHEAD, PER_TURN = 90, 12  # characters around a quotation, and around each turn of it
DETACHED = "(detached)"  # in place of a branch


class Said(NamedTuple):
    """Words of one speaker, or of a commit or document. `line` is where a conversation has them."""

    who: Speaker | Literal[""]
    line: int
    text: str

    @property
    def speaker(self) -> str:
        return {"person": "user: ", "plan": "agent's plan: ", "": ""}.get(self.who, f"{self.who}: ")


class Quotation(NamedTuple):
    """`relation` says how it stands to the quotation before it. `edited` are the files that ended an error."""

    row: Row
    short_id: str
    said: Sequence[Said]
    relation: Relation = ""
    edited: Sequence[str] = ()

    @property
    def size(self) -> int:
        """About how many characters it takes to show."""
        return OVERHEAD + sum(len(each.text) + PER_TURN for each in self.said)


def short_id(past: PastFile, row: Row) -> str:
    """The shortest that no other item starts with. Ids that hold a time share long beginnings."""
    if row.kind == "document":
        return row.id
    for length in range(12 if "_" in row.id[:5] else 8, len(row.id)):
        if row.id[length - 1] != "-" and len(past.starting(row.id[:length], 2)) < 2:
            return row.id[:length]
    return row.id


def key_of(id: str) -> str:
    """By which the trail remembers that a conversation has been shown the item."""
    return f"past:{id}"


class Listener(NamedTuple):
    """The conversation that is told. `own` are its and its parent's instances; `since` bounds a conversation's age."""

    branch: str | None
    own: Sequence[str | None]
    hears_conversations: bool
    since: float
    unhelpful: Collection[str] = ()  # the items that the user wants no more of

    def wants(self, row: Row) -> bool:
        return row.id not in self.unhelpful and self.may_hear(row)

    def may_hear(self, row: Row) -> bool:
        if row.kind == "conversation":
            return self.hears_conversations and row.at >= self.since and row.instance not in self.own
        return row.branches is None or (self.branch or DETACHED) in row.branches.split()
