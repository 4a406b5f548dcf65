"""What people are shown of the rules that act: where each came from, and what it has done on this machine."""

from collections.abc import Sequence
from contextlib import suppress
from typing import NamedTuple

from passdown.base.clock import stamp
from passdown.base.errors import StoreError
from passdown.base.facts import marks
from passdown.base.strings import clip, count
from passdown.check.overruling import overruled_in
from passdown.check.rules import OWN, PROPOSED, TEAM, Rule, as_notes, in_force, speaks_by_trigger
from passdown.memory.note import Note
from passdown.memory.notes.account import rules_file
from passdown.memory.notes.proposal import Backtest, Evidence
from passdown.memory.notes.proposals import inbox_store
from passdown.memory.trigger import fault_of
from passdown.memory.workspace import Workspace
from passdown.past import access, talk
from passdown.past.archive import Archive
from passdown.store.past import PastFile
from passdown.store.rules import Firing

_LATEST = 30
_MOMENTS = {"call": "held a call back", "edit": "spoke after an edit", "failure": "spoke at a failure"}
_OUTCOMES = {"heeded": "the agent heeded it", "overruled": "the agent went ahead", "": "what came of it is not known"}


class Fired(NamedTuple):
    """`said` are the agent's next words, at that `line` of the conversation, where the past has them."""

    at: str
    moment: str
    outcome: str
    conversation: str
    line: int = 0
    said: str = ""

    def in_words(self) -> str:
        return f"{_MOMENTS.get(self.moment, 'sent the agent back')}, and {_OUTCOMES[self.outcome]}"


class RuleRecord(NamedTuple):
    """`silent` says why it does not act. `firings` are the latest, and only given for one rule at a time."""

    note: Note
    is_proposed: bool
    is_ours: bool  # to change
    silent: str | None
    fired: int
    heeded: int
    overruled: int
    evidence: Sequence[Evidence]
    backtest: Backtest | None
    firings: Sequence[Fired] = ()

    @property
    def marks(self) -> list[str]:
        outcomes = f"fired {count(self.fired, 'time')}: heeded {self.heeded}, overruled {self.overruled}"
        return marks(self.is_proposed and "proposed", outcomes if self.fired else "has not fired on this machine")


def why_silent(workspace: Workspace, rule: Rule, firings: Sequence[Firing]) -> str | None:
    if times := overruled_in(rule, firings):
        return f"it has gone quiet: agents overruled it in {times} conversations in a row"
    unasked = "only a model can apply it, and `auto_check` is off"
    return fault_of(rule.trigger) or (None if speaks_by_trigger(workspace, rule.trigger) else unasked)


def records(workspace: Workspace, id: str | None) -> list[RuleRecord]:
    """Of all, or of the one with that id. Those that are silent come first, and then the busiest."""
    workspace.log.catch_up()
    rules = [rule for rule in in_force(workspace) if id in (None, rule.id)]
    notes, found = as_notes(workspace, rules), []
    with inbox_store(workspace.project) as kept:
        proposals = kept.taught() if workspace.may_recall() else []
    with rules_file(workspace.project) as file:
        for rule in (rule for rule in rules if rule.id in notes):
            firings, sources = file.firings(rule=rule.id), [p for p in proposals if rule.id in (p.id, p.note, p.arms)]
            outcomes = [each.outcome for each in firings]
            record = RuleRecord(
                notes[rule.id],
                rule.home == PROPOSED,
                rule.home in (TEAM, OWN, PROPOSED),
                why_silent(workspace, rule, firings),
                len(firings),
                outcomes.count("heeded"),
                outcomes.count("overruled"),
                [said for each in sources for said in each.evidence],
                next((each.backtest for each in sources if each.trigger == rule.trigger), None),
            )
            found.append(record._replace(firings=_followed(workspace, firings[::-1][:_LATEST]) if id else ()))
    return sorted(found, key=lambda each: (not each.silent, -each.fired))


def _followed(workspace: Workspace, firings: Sequence[Firing]) -> list[Fired]:
    found = [Fired(stamp(each.at), each.moment, each.outcome, each.conversation) for each in firings]
    with suppress(StoreError), access.reading(workspace) as past:
        return [_with_words(workspace, past, each) if past else each for each in found]
    return found


def _with_words(workspace: Workspace, past: PastFile, fired: Fired) -> Fired:
    agent = workspace.trail.get(fired.conversation).parent or fired.conversation
    for row in filter(Archive(workspace).may_see, past.of_instance(agent)):
        later = (turn for turn in talk.from_body(past.body(row.n)).turns if turn.who == "agent" and turn.at >= fired.at)
        turn = next(later, None)
        return fired._replace(
            conversation=row.id, line=turn.line if turn else 0, said=clip(turn.text, 300) if turn else ""
        )
    return fired._replace(conversation=agent)
