"""What today's rules would have done in past conversations. It changes nothing."""

import time
from collections.abc import Sequence
from typing import NamedTuple

from passdown.base.clock import DAY, stamp
from passdown.base.errors import InvalidInput
from passdown.base.strings import count
from passdown.check import backtest, rules
from passdown.check.backtest import Fired
from passdown.memory.note import Note
from passdown.memory.notes.proposal import Backtest
from passdown.memory.notes.proposals import inbox_store
from passdown.memory.trigger import Trigger, checked
from passdown.memory.workspace import Workspace

_EXAMPLES = 5


class Example(NamedTuple):
    """`what` it would have fired on, and what the person `said` next. `show conversation:line` has the rest."""

    conversation: str
    line: int
    at: str
    what: str
    said: str
    corrected: bool


class Replayed(NamedTuple):
    """`fired` counts turns. `taught` counts those in which a person is known to have said this rule. No model is
    asked, so for a judged rule that is all that is known."""

    id: str
    text: str
    trigger: Trigger
    fired: int
    corrected: int
    taught: int
    examples: Sequence[Example]

    def in_words(self) -> str:
        did = [Backtest(self.fired, self.corrected).in_words()] * self.trigger.has_patterns
        did += [f"you have said it {count(self.taught, 'time')}"] * bool(self.taught)
        return "; ".join(did) or "only a model can apply it, and none is asked here"


class Replay(NamedTuple):
    conversations: int
    turns: int
    rules: Sequence[Replayed]


def replay(workspace: Workspace, days: int | None, trial: Note | None = None) -> Replay:
    if days is not None and days < 1:
        raise InvalidInput(f"the number of days must be at least 1, not {days}")
    workspace.log.catch_up()
    in_force, since = rules.in_force(workspace), stamp(max(time.time() - days * DAY, 0)) if days else ""
    if trial and not (trial.trigger and checked(trial.trigger)):
        raise InvalidInput("there is no trigger to try: give a pattern, or a command that it needs")
    in_force = rules.of_exported([trial]) if trial else in_force
    notes = {trial.id: trial} if trial else rules.as_notes(workspace, in_force)
    tried = backtest.run(workspace, in_force, since)
    with inbox_store(workspace.project) as kept:
        proposals = kept.taught() if workspace.may_recall() else []
    found = []
    for rule in (rule for rule in in_force if rule.id in notes):
        said = [
            e
            for p in proposals
            if rule.id in (p.id, p.note, p.arms)
            for e in p.evidence
            if e.who != "agent" and e.at >= since
        ]
        fired = tried.of(rule.id)
        examples = sorted(
            (_example(each, each.was_corrected(said)) for each in fired),
            key=lambda each: (each.corrected, each.at),
            reverse=True,
        )
        corrected = sum(each.corrected for each in examples)
        found.append(
            Replayed(rule.id, notes[rule.id].text, rule.trigger, len(fired), corrected, len(said), examples[:_EXAMPLES])
        )
    return Replay(
        tried.conversations, tried.turns, sorted(found, key=lambda each: (-each.corrected, -each.taught, -each.fired))
    )


def _example(fired: Fired, corrected: bool) -> Example:
    return Example(fired.conversation, fired.line, fired.at, fired.what, fired.reply_words, corrected)
