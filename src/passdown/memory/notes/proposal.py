"""What a proposal is: something that may become a note, with its evidence."""

import json
from collections.abc import Sequence
from typing import Literal, NamedTuple

from passdown.base.clock import epoch
from passdown.base.strings import count
from passdown.base.values import encode, plain
from passdown.memory.note import Kind, Note
from passdown.memory.trigger import Trigger, trigger_of

ProposalStatus = Literal["proposed", "accepted", "rejected"]
Basis = Literal["person", "finding", "review", "agent", "reflection"]
Speaker = Literal["person", "pasted", "reviewer", "agent"]
PULL = "pr-"  # before a pull request's number, in place of a conversation's id


class Evidence(NamedTuple):
    """Words that were found, as quoted, at that line of a conversation."""

    conversation: str
    line: int
    at: str
    who: Speaker
    quote: str

    @property
    def speaker(self) -> str:
        return {"person": "you", "pasted": "you passed on", "reviewer": "a reviewer"}.get(self.who, "the agent")


class Backtest(NamedTuple):
    """In how many past turns a trigger would have fired, and after how many of them the person corrected the agent."""

    fired: int
    corrected: int
    caught: bool = False  # the mistake that taught it

    def in_words(self) -> str:
        return (
            f"would have fired {count(self.fired, 'time')}"
            + f"; you corrected the agent after {self.corrected}" * bool(self.fired)
        )


class Before(NamedTuple):
    """How a proposal stood before it was accepted, and the events that accepting it wrote."""

    text: str
    replaces: str | None
    arms: str | None
    personal: bool
    events: Sequence[str] = ()


class Proposal(NamedTuple):
    """`basis` is whose words it rests on, and `support` how many turns or, for a lesson, transcripts bear it out.
    A finding is a reviewer's or CI's, which a person passed on; a review was read from a pull request.

    `replaces` is an open note that it contradicts; if it was said before that was written, it is `overtaken`. `note`
    is the one that it became. It expires `inbox_days` after it was last renewed, or heeded.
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
    arms: str | None = None  # the note that says it already, to which it adds a trigger and a teacher
    rule_file: str | None = None  # that says it already
    context: str | None = None  # the agent's words, where the person's say too little alone
    draft: Trigger | None = None  # a pattern that has yet to pass its back-test
    unchecked: bool = False  # a decision that has yet to be compared with what came later
    overturned: str | None = None  # by that commit, or at that line of a conversation
    heeded_at: str = ""
    kept_back: bool = False  # its acceptance was undone, so it is never shared unasked
    before: Before | None = None  # None too for one that 1.1 accepted

    @property
    def short_id(self) -> str:
        return self.id[:8]

    @property
    def said_at(self) -> str:
        """When it was last said."""
        return max((each.at for each in self.evidence), default="") or self.renewed_at

    @property
    def alive_at(self) -> float:
        return epoch(max(self.renewed_at, self.heeded_at))

    @property
    def conversations(self) -> int:
        return len({each.conversation for each in self.evidence})

    @property
    def is_dormant(self) -> bool:
        """It is kept only in case it comes up again."""
        is_lone = self.basis == "finding" and self.conversations < 2 and not (self.arms or self.rule_file)
        return self.status == "proposed" and (is_lone or bool(self.overturned))

    @property
    def holds(self) -> bool:
        """Whether it counts on this machine before anyone has accepted it."""
        doubts = self.overtaken or self.context or self.unchecked or self.is_dormant
        return self.status == "proposed" and self.basis in ("person", "finding") and not doubts

    @property
    def is_briefed(self) -> bool:
        return self.holds and self.basis == "person" and not (self.arms or self.rule_file)

    @property
    def was_said_already(self) -> bool:
        """It counts as accepted only because a note says the same, so there is no verdict to undo."""
        return self.status == "accepted" and self.before is not None and not self.before.events

    def as_before(self) -> Before:
        return self.before or Before(self.text, self.replaces, self.arms, self.personal)

    @property
    def is_teams(self) -> bool:
        """Whether it can be accepted among many, unread."""
        return self.holds and not (self.personal or self.replaces)

    def as_note(self) -> Note:
        """For ranking and matching beside notes."""
        return Note(
            self.id, self.kind, self.text, self.why, files=self.files, created_at=self.said_at, trigger=self.trigger
        )


def basis_of(evidence: Sequence[Evidence]) -> Basis:
    speakers = {each.who for each in evidence}
    bases: dict[Speaker, Basis] = {"person": "person", "pasted": "finding", "reviewer": "review"}
    return next((basis for who, basis in bases.items() if who in speakers), "agent")


def to_body(proposal: Proposal) -> str:
    return encode(plain(proposal))


def from_body(body: str) -> Proposal:
    stored = {name: value for name, value in json.loads(body).items() if name in Proposal._fields}
    return Proposal(**stored)._replace(
        evidence=[Evidence(**each) for each in stored["evidence"]],
        trigger=trigger_of(stored.get("trigger")),
        draft=trigger_of(stored.get("draft")),
        backtest=Backtest(**stored["backtest"]) if stored.get("backtest") else None,
        before=Before(**stored["before"]) if stored.get("before") else None,
    )
