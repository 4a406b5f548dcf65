"""Rules at work during a turn: they hold a call back once, or speak once after an edit or a failure."""

import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from typing import NamedTuple

from passdown.activity.activity import Reply
from passdown.base.secrets import mask
from passdown.base.strings import clip
from passdown.base.values import key_of
from passdown.brief.quoting import inert, note_line, quote, wrapped
from passdown.check import matching
from passdown.check.journal import Journal
from passdown.check.matching import Finding, Moment
from passdown.check.overruling import is_quiet
from passdown.check.rules import Rule, as_notes
from passdown.code.diffs import Hunk
from passdown.harnesses.prompts import HELD
from passdown.live.journaling import JournalWriter
from passdown.live.recorder import Recorder
from passdown.store.rules import Firing, RulesFile

_MOST_HELD = 3  # calls in a row for one rule: an agent that rewords its call must get through too
_LATE = 0.7  # seconds, for a hook in the background to say that a command passed
_SHOWN = 5


class Due(NamedTuple):
    """A rule that is to fire, with the key of what it fires on and a line on that."""

    rule: Rule
    moment: Moment
    key: str = ""
    detail: str = ""


def line_key(path: str, text: str) -> str:
    return key_of(path, mask(text)[0].strip()[:200])


def unmet(rule: Rule) -> str:
    return f"No command that matches `{inert(rule.trigger.needs, 200)}` has passed since the last change."


class Acting:
    def __init__(self, recorder: Recorder, file: RulesFile, rules: Sequence[Rule]) -> None:
        self.workspace, self.activity, self.file, self.rules = recorder.workspace, recorder.activity, file, rules
        caller = self.workspace.caller()
        self.agent, self.journal = caller.key, Journal(file, caller.parent or caller.key)
        self.writer = JournalWriter(recorder, self.journal, rules)

    def firings(self, rule: Rule) -> list[Firing]:
        return [each for each in self.file.firings(conversation=self.agent) if each.rule == rule.id]

    def is_quiet(self, rule: Rule) -> bool:
        return is_quiet(rule, self.file.firings(rule=rule.id), self.agent)

    def fire(self, due: Iterable[Due]) -> tuple[list[str], str]:
        """The lines for the agent, and the first rule's words for the person. What cannot be recorded is not said,
        so nothing can be said for ever."""
        fresh = list({each.rule.id: each for each in due if not self.is_quiet(each.rule)}.values())
        notes = as_notes(self.workspace, [each.rule for each in fresh])
        lines, fresh = list[str](), [each for each in fresh if each.rule.id in notes]
        for at, each in enumerate(fresh):
            self.file.fire(each.rule.id, self.agent, each.moment, each.key)
            lines.append(note_line(notes[each.rule.id]._replace(files=()), 600 if at < _SHOWN else 120))
            lines += [f"  {each.detail}"] * bool(each.detail)
        return lines, clip(notes[fresh[0].rule.id].text, 120) if fresh else ""

    def before(self) -> Reply:
        told = self.added(self.writer.catch_up()) if not self.activity.speaks_late else self._caught_up_early()
        lines, rule = self.fire(self._held())
        if not lines:
            self.writer.begin()
            return Reply(told)
        heading = f"{HELD}, once. It goes against a rule on record here:"
        way_out = (
            "Follow the rule. If the user asked for this, or the rule does not apply, make the same call again: "
            "it will go through."
        )
        return Reply(
            refusal="\n".join(filter(None, (wrapped([heading, *lines, way_out]), told))),
            notice=f'Passdown held a call back: "{rule}"',
        )

    def _caught_up_early(self) -> str:
        """This harness hears nothing before a call, and has heard of each command's changes at its end."""
        self.writer.catch_up()
        return ""

    def _held(self) -> Iterator[Due]:
        activity, paths = self.activity, self.workspace.project.own_paths(self.activity.paths)
        call = activity.command if activity.tool == "shell" else matching.call_text(activity)
        for rule in matching.on_call(self.rules, activity, paths):
            state = self._need(rule) if rule.trigger.needs else 0
            earlier = self.firings(rule)
            if state is None:
                for firing in (each for each in earlier if not each.outcome):
                    self.file.settle(firing, "heeded")
            elif same := [each for each in earlier if each.key == key_of(call.strip(), state)]:
                self.file.settle(same[-1], "overruled")
            elif len(waiting := [each for each in earlier if not each.outcome]) >= _MOST_HELD:
                self.file.settle(waiting[-1], "overruled")
                self.file.settle(waiting[-2], "overruled")
            elif not self._was_asked_for(rule):
                yield Due(rule, "call", key_of(call.strip(), state), unmet(rule) * bool(rule.trigger.needs))

    def _was_asked_for(self, rule: Rule) -> bool:
        """Where no words may be kept, the request is known only by the rules that it named."""
        return any(
            rule.id in entry.rules or matching.was_asked_for(rule, entry.action.text, self.activity.command)
            for entry in self.journal.turn()
            if entry.action and entry.is_request
        )

    def _need(self, rule: Rule) -> int | None:
        """None if it is met. Else a number that stays the same until the rule's files change again."""
        if matching.runs_first(rule, self.activity.command):
            return None
        self.await_late_hooks([rule])
        entries = [
            entry
            for entry in self.journal.entries()
            if entry.action and rule.id in (*entry.action.settles, *entry.action.unsettles)
        ]
        if entries and matching.is_unmet(rule, [entry.action for entry in entries if entry.action]):
            return entries[-1].n
        return 0 if self._changed_unseen(rule, entries[-1].ended if entries else 0) else None

    def await_late_hooks(self, rules: Sequence[Rule]) -> None:
        ids, until = {rule.id for rule in rules}, time.monotonic() + _LATE
        while time.monotonic() < until and any(
            entry.call and ids.intersection(entry.rules) for entry in self.journal.turn()[-3:]
        ):
            time.sleep(0.03)

    def _changed_unseen(self, rule: Rule, since: float) -> bool:
        """By the person, or in an earlier conversation: a commit would take that along too."""
        from passdown.base.git import GitError
        from passdown.code.changes import changed_at
        from passdown.code.versions import differing

        root = self.workspace.project.root
        with suppress(GitError):
            paths = differing(root, None, None, self.workspace.git_deadline())
            return any(rule.covers(path) and changed_at(root, path) > since for path in paths)
        return False

    def after(self) -> Reply:
        activity = self.activity
        if HELD in activity.text[:600] and activity.failed is not False:
            return Reply()
        hunks = self.writer.end()
        if activity.is_late:  # the next hook that is waited for will find what a command changed
            return Reply()
        return Reply(self.added([*hunks, *self.writer.catch_up()])).adding(self._at_failure())

    def on_added(self, hunks: Sequence[Hunk]) -> list[Due]:
        """Each rule once, until the agent has had its turn to mend it."""
        found: dict[str, list[Finding]] = {}
        for finding in matching.on_added(self.rules, hunks):
            found.setdefault(finding.note, []).append(finding)
        due = []
        for rule in (rule for rule in self.rules if rule.id in found):
            earlier = self.firings(rule)
            stands = {key for each in earlier if each.outcome != "heeded" for key in each.key.split()}
            new = [each for each in found[rule.id] if line_key(each.file, each.text) not in stands]
            if new and all(each.outcome for each in earlier):
                where = inert(new[0].file, 200) + f":{new[0].line}" * bool(new[0].line)
                detail = f"{where}: {quote(mask(new[0].text)[0], 160)}" + f", and {len(new) - 1} more" * (len(new) > 1)
                due.append(Due(rule, "edit", " ".join(line_key(each.file, each.text) for each in new[:50]), detail))
        return due

    def added(self, hunks: Sequence[Hunk]) -> str:
        lines = self.fire(self.on_added(hunks))[0] if hunks else []
        heading = "What you just added goes against a rule on record here:"
        return wrapped(
            [heading, *lines, "Put it right, unless the user asked for it or the rule does not apply."] * bool(lines)
        )

    def _at_failure(self) -> str:
        due = []
        for rule in matching.on_failure(self.rules, self.activity):
            if earlier := self.firings(rule):
                self.file.settle(earlier[-1], earlier[-1].outcome or "overruled")
            elif not rule.trigger.needs or matching.is_unmet(rule, self.journal.actions()):
                due.append(Due(rule, "failure"))
        lines = self.fire(due)[0]
        return wrapped(["This failure is known here:", *lines] * bool(lines))
