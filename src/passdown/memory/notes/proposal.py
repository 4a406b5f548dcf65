"""What a proposal is: something that may become a note, with its evidence."""

import json
from collections.abc import Sequence
from typing import Literal, NamedTuple

from passdown.base.strings import count
from passdown.base.values import encode, plain
from passdown.memory.note import Kind, Note
from passdown.memory.trigger import Trigger, trigger_of

ProposalStatus = Literal["proposed", "accepted", "rejected"]
Basis = Literal["person", "agent", "reflection"]


class Evidence(NamedTuple):
    """Words that were found, as quoted, at that line of a conversation."""

    conversation: str
    line: int
    at: str
    who: Literal["person", "agent"]
    quote: str

    @property
    def speaker(self) -> str:
        return "you" if self.who == "person" else "the agent"


class Backtest(NamedTuple):
    """In how many past turns a trigger would have fired, and after how many of them the person corrected the agent."""

    fired: int
    corrected: int

    def in_words(self) -> str:
        return (
            f"would have fired {count(self.fired, 'time')}"
            + f"; you corrected the agent after {self.corrected}" * bool(self.fired)
        )


class Proposal(NamedTuple):
    """`basis` is whose words it rests on, and `support` how many turns or, for a lesson, transcripts bear it out.

    `replaces` is an open note that it contradicts; if it was said before that was written, it is `overtaken`. `note`
    is the one that it became. It expires `inbox_days` after `renewed_at`.
    """

    id: str
    kind: Kind
    text: str
    basis: Basis
    status: ProposalStatus = "proposed"
    why: str | None = None
    files: Sequence[str] = ()
    evidence: Sequence[Evidence] = ()
    support: int = 1
    replaces: str | None = None
    overtaken: bool = False
    note: str | None = None
    renewed_at: str = ""
    command: str | None = None  # before which a lesson is told
    trigger: Trigger | None = None
    backtest: Backtest | None = None
    personal: bool = False  # one person's taste, and no rule of the team
    arms: str | None = None  # the note, or the rule file, that says it already and was broken
    context: str | None = (
        None  # the agent's words, where the person's say too little alone. It then waits for a verdict
    )
    unchecked: bool = False  # a decision that has yet to be compared with what came later

    @property
    def short_id(self) -> str:
        return self.id[:8]

    @property
    def said_at(self) -> str:
        """When it was last said."""
        return max((each.at for each in self.evidence), default="") or self.renewed_at

    @property
    def is_briefed(self) -> bool:
        return (
            self.status == "proposed"
            and self.basis == "person"
            and not (self.overtaken or self.context or self.unchecked)
        )

    def as_note(self) -> Note:
        """For ranking and matching beside notes."""
        return Note(
            self.id, self.kind, self.text, self.why, files=self.files, created_at=self.said_at, trigger=self.trigger
        )


def to_body(proposal: Proposal) -> str:
    return encode(plain(proposal))


def from_body(body: str) -> Proposal:
    stored = {name: value for name, value in json.loads(body).items() if name in Proposal._fields}
    return Proposal(**stored)._replace(
        evidence=[Evidence(**each) for each in stored["evidence"]],
        trigger=trigger_of(stored.get("trigger")),
        backtest=Backtest(**stored["backtest"]) if stored.get("backtest") else None,
    )
