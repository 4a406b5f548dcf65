"""What patterns would have done in past conversations. Nothing is held back there, so each fires once a turn at
most."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from typing import NamedTuple

from passdown.activity import shell
from passdown.activity.activity import Activity
from passdown.base.errors import InvalidInput
from passdown.base.secrets import mask
from passdown.base.strings import clip
from passdown.check import matching
from passdown.check.matching import Action, Finding, Moment
from passdown.check.rules import Rule
from passdown.code import diffs
from passdown.harnesses.transcript import Step, Transcript
from passdown.memory.notes.proposal import Evidence
from passdown.memory.workspace import Workspace
from passdown.text.cues import is_correction
from passdown.transcripts.walk import Walk


class Fired(NamedTuple):
    """`reply` is the line of the person's next words, which are `said`; 0 for none."""

    finding: Finding
    moment: Moment
    conversation: str
    line: int
    at: str
    request: str
    reply: int
    said: str
    was_stopped: bool

    @property
    def what(self) -> str:
        finding = self.finding
        return clip(mask(f"{finding.file}: " * bool(finding.file) + finding.text[:4000])[0], 160)

    @property
    def reply_words(self) -> str:
        return clip(mask(self.said[:4000])[0], 160)

    def led_to(self, evidence: Iterable[Evidence]) -> bool:
        """Whether the person's next words taught the rule."""
        return any((each.conversation, each.line) == (self.conversation, self.reply) for each in evidence)

    def was_corrected(self, evidence: Iterable[Evidence]) -> bool:
        return self.was_stopped or self.led_to(evidence) or is_correction(self.said)


class Tried(NamedTuple):
    conversations: int
    turns: int
    fired: Sequence[Fired]

    def of(self, rule: str) -> list[Fired]:
        return [each for each in self.fired if each.finding.note == rule]


class Turn(NamedTuple):
    """From a person's words to their next."""

    steps: Sequence[Step]
    reply: int
    said: str


def turns_of(transcript: Transcript) -> Iterator[Turn]:
    """With its sub-agents' calls. A reason for refusing a call is the person's next words too."""
    steps = transcript.steps
    calls = [step for sub in transcript.subagents for step in sub.steps if step.activity.kind == "after"]
    if calls and all(step.at for step in (*steps, *calls)):
        steps = sorted([*steps, *calls], key=lambda step: step.at)
    turn: list[Step] = []
    for step in steps:
        if step.activity.kind == "prompt" and turn:
            yield Turn(turn, step.line, step.activity.text)
            turn = []
        turn.append(step)
        if step.answer and step.never_ran:
            said = " ".join(said for _, said in step.answer.replies)
            yield Turn(turn, step.answer.line, said)
            turn = [Step(step.answer.line, step.at, Activity("prompt", transcript.id, text=said))]
    yield Turn(turn, 0, "")


def hunks_of(activity: Activity) -> list[diffs.Hunk]:
    """A transcript does not say what a file held before it was written whole."""
    return [
        hunk for path, old, new in activity.edits for hunk in diffs.between(path, old or "", new, numbered=old is None)
    ]


def action_of(rules: Sequence[Rule], step: Step) -> Action | None:
    activity = step.inside
    if activity.kind == "prompt":
        return Action("request", activity.text)
    if activity.tool == "edit" and not activity.failed:
        return Action("edit", hunks=hunks_of(activity), unsettles=matching.unsettled_by(rules, activity.paths))
    if activity.tool == "shell" and not step.never_ran:
        passed = shell.has_passed(activity.command, activity.failed, activity.text)
        return Action(
            "command",
            activity.command,
            activity.text,
            passed,
            settles=matching.needed_in(rules, activity.command) * passed,
        )
    return None


def handed_back(turn: Turn) -> bool:
    last = turn.steps[-1].activity if turn.steps else None
    return last is not None and last.kind == "stop" and not matching.asks(last.text)


def _of_step(rules: Sequence[Rule], step: Step, actions: list[Action]) -> Iterator[tuple[Moment, Finding]]:
    activity = step.inside
    if activity.kind == "after":
        request = next((action.text for action in matching.this_turn(actions)[:1] if action.kind == "request"), "")
        for rule in matching.on_call(rules, activity, activity.paths):
            is_due = not rule.trigger.needs or (
                matching.is_unmet(rule, actions) and not matching.runs_first(rule, activity.command)
            )
            if is_due and not matching.was_asked_for(rule, request, activity.command):
                yield "call", Finding(rule.id, text=activity.command or matching.call_text(activity))
    if action := action_of(rules, step):
        actions.append(action)
        yield from (("edit", found) for found in matching.on_added(rules, action.hunks))
    for rule in matching.on_failure(rules, activity) if activity.kind == "after" and not step.never_ran else ():
        if not rule.trigger.needs or matching.is_unmet(rule, actions):
            yield "failure", Finding(rule.id, text=activity.command or activity.name)


def firings(rules: Sequence[Rule], transcript: Transcript) -> Iterator[Fired]:
    actions: list[Action] = []
    for turn in turns_of(transcript):
        found: dict[str, tuple[Step, Moment, Finding]] = {}
        for step in turn.steps:
            for moment, finding in _of_step(rules, step, actions):
                found.setdefault(finding.note, (step, moment, finding))
        for rule in matching.left_undone(rules, actions) if handed_back(turn) else ():
            changed = dict.fromkeys(
                h.path for action in matching.this_turn(actions) for h in action.hunks if rule.covers(h.path)
            )
            found[rule.id] = turn.steps[-1], "hand-back", Finding(rule.id, text=f"changed {', '.join(changed)}")
        request = turn.steps[0].activity.text if turn.steps else ""
        stopped = any(step.never_ran or step.activity.kind == "interrupt" for step in turn.steps[-2:])
        for step, moment, finding in found.values():
            yield Fired(finding, moment, transcript.id, step.line, step.at, request, turn.reply, turn.said, stopped)


def transcripts(workspace: Workspace, since: str = "") -> Iterator[Transcript]:
    """With their calls, as far as the privacy rules leave them. One that cannot be read is passed over."""
    walk = Walk(workspace, with_input=True)
    for source in walk.sources:
        with suppress(InvalidInput, OSError):
            if (transcript := walk.read(source).transcript).steps and max(
                step.at for step in transcript.steps
            ) >= since:
                yield transcript


def over(rules: Sequence[Rule], past: Iterable[Transcript], since: str = "") -> Tried:
    patterned, conversations, turns, fired = [rule for rule in rules if rule.trigger.has_patterns], 0, 0, list[Fired]()
    for transcript in past:
        conversations += 1
        turns += sum(step.activity.kind == "prompt" and step.at >= since for step in transcript.steps)
        fired += [each for each in firings(patterned, transcript) if each.at >= since] if patterned else []
    return Tried(conversations, turns, fired)


def run(workspace: Workspace, rules: Sequence[Rule], since: str = "") -> Tried:
    return over(rules, transcripts(workspace, since), since)
